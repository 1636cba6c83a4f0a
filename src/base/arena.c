#include "src/base/arena.h"

#define obstack_chunk_alloc g_malloc
#define obstack_chunk_free g_free

enum {
    /* malloc keeps blocks of up to this size for each thread, and takes a lock for larger ones. */
    BLOCK_BYTES = 1024
};

struct arena_cleanup {
    GDestroyNotify release;
    void *data;
    struct arena_cleanup *next;
};

void arena_on_release(struct arena *arena, GDestroyNotify release, void *data) {
    struct arena_cleanup *cleanup = arena_alloc(arena, sizeof *cleanup);
    *cleanup = (struct arena_cleanup){release, data, arena->cleanups};
    arena->cleanups = cleanup;
}

void arena_release(struct arena *arena) {
    for (; arena->cleanups; arena->cleanups = arena->cleanups->next)
        arena->cleanups->release(arena->cleanups->data);
    if (arena->started)
        obstack_free(&arena->stack, NULL);
    arena->started = false;
}

void *arena_alloc(struct arena *arena, size_t size) {
    g_assert(size <= INT_MAX);
    if (!arena->started)
        obstack_begin(&arena->stack, BLOCK_BYTES);
    arena->started = true;
    return obstack_alloc(&arena->stack, (int)size);
}

void *arena_zeroed(struct arena *arena, size_t size) {
    return memset(arena_alloc(arena, size), 0, size);
}

struct slice arena_copy(struct arena *arena, struct slice slice) {
    return arena_join(arena, slice, NO_SLICE);
}

struct slice arena_join(struct arena *arena, struct slice first, struct slice second) {
    size_t len = first.len + second.len;
    char *joined = arena_alloc(arena, len + 1);
    if (first.len)
        memcpy(joined, first.ptr, first.len);
    if (second.len)
        memcpy(joined + first.len, second.ptr, second.len);
    joined[len] = '\0';
    return slice_at(joined, len);
}

struct slice arena_take(struct arena *arena, GString *string) {
    struct slice copy = arena_copy(arena, slice_of_string(string));
    g_string_free(string, TRUE);
    return copy;
}

const char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_copy(arena, slice_of(text)).ptr;
}
