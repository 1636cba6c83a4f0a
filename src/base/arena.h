/* arena.h: memory that is released all at once.
 * Invariants: A zeroed arena is empty and ready, also after a release. It must not be moved.
 * Threads:    One thread at a time. */
#pragma once

#include <obstack.h>

#include "src/base/slice.h"

struct arena {
    struct obstack stack;
    bool started;
};

void arena_release(struct arena *arena);
#define AUTO_ARENA AUTO(arena_release) struct arena

/* Not zeroed. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_zeroed(struct arena *arena, size_t size);
#define arena_new(arena, type, count) ((type *)arena_zeroed(arena, sizeof(type) * (count)))

/* The results below are followed by a NUL, which their length leaves out. */
struct slice arena_copy(struct arena *arena, struct slice slice);
struct slice arena_join(struct arena *arena, struct slice first, struct slice second);
/* Frees the string. */
struct slice arena_take(struct arena *arena, GString *string);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF(2, 3);
