#include "src/extent/stack_walk.h"

#include "src/base/io/file.h"
#include "src/extent/extent_file.h"

enum {
    /* Most headers fit in this, so most of a file is never read. */
    FIRST_READ_BYTES = 4 * KIB
};

bool stack_walk_open(struct stack_walk *walk, const struct extent_store *store, uint64_t extent,
                     struct error *err) {
    *walk = (struct stack_walk){.extent = extent};
    if (!extent_file_open(store, extent, &walk->fd, err))
        return false;
    walk->is_open = true;
    walk->size = (uint32_t)MIN(extent_file_size(store, extent), EXTENT_BYTES_MAX);
    walk->has_gap = walk->size == 0;
    walk->window = g_malloc(STACK_HEADER_MAX);
    return true;
}

void stack_walk_close(struct stack_walk *walk) {
    if (walk->is_open)
        file_close_at(&walk->fd);
    g_free(walk->window);
    *walk = (struct stack_walk){0};
}

static struct slice read_window(struct stack_walk *walk, size_t len) {
    len = MIN(len, walk->size - walk->offset);
    extent_file_read(walk->fd, walk->offset, walk->window, len);
    return slice_at(walk->window, len);
}

/* Moves to the next magic in the window, or else to where one could straddle its end. */
static void skip_damage(struct stack_walk *walk, struct slice window) {
    const char *next = memmem(window.ptr + 1, window.len - 1, STACK_MAGIC.ptr, STACK_MAGIC.len);
    size_t searched = window.len > STACK_MAGIC.len ? window.len - STACK_MAGIC.len : window.len;
    walk->offset += (uint32_t)(next ? (size_t)(next - window.ptr) : searched);
    walk->has_gap = true;
}

struct stack *stack_walk_next(struct stack_walk *walk, struct stack_place *place) {
    while (walk->offset < walk->size) {
        struct slice window = read_window(walk, FIRST_READ_BYTES);
        struct stack *stack = stack_parse(window, walk->extent, walk->offset);
        if (!stack && slice_starts_with(window, STACK_MAGIC))
            stack = stack_parse(read_window(walk, STACK_HEADER_MAX), walk->extent, walk->offset);
        if (!stack) {
            skip_damage(walk, window);
            continue;
        }
        *place = (struct stack_place){walk->extent, walk->offset, stack->header_len, stack->len};
        walk->offset += stack->len;
        walk->has_gap |= walk->offset > walk->size;
        return stack;
    }
    return NULL;
}
