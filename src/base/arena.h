/* arena.h allocates memory that is released all at once, typically at the end of a request or of a
 * function.
 *
 * Invariants: A zeroed arena is empty and ready for use, and so is a released one. An arena must
 * not be moved.
 *
 * Threads: Only one thread at a time may use an arena. */
#pragma once

#include <obstack.h>

#include "src/base/slice.h"

struct arena {
    struct obstack stack;
    bool started;
    struct arena_cleanup *cleanups;
};

void arena_release(struct arena *arena);
#define AUTO_ARENA AUTO(arena_release) struct arena

/* Has arena_release call `release` with `data`, while the memory is still there. */
void arena_on_release(struct arena *arena, GDestroyNotify release, void *data);

/* The memory is not zeroed. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_zeroed(struct arena *arena, size_t size);
#define arena_new(arena, type, count) ((type *)arena_zeroed(arena, sizeof(type) * (count)))

/* The results below are followed by a NUL, which their length leaves out. */
struct slice arena_copy(struct arena *arena, struct slice slice);
struct slice arena_join(struct arena *arena, struct slice first, struct slice second);
/* Copies the string into the arena, and frees it. */
struct slice arena_take(struct arena *arena, GString *string);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF(2, 3);
