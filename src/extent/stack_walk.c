#include "src/extent/stack_walk.h"

#include "src/base/io/file.h"
#include "src/extent/extent_file.h"

enum {
    /* Most headers fit in this, so most of a file is never read. */
    FIRST_READ_BYTES = 4 * KIB
};

static void read_file(void *fd, uint32_t offset, char *out, size_t len) {
    extent_file_read(*(int *)fd, offset, out, len);
}

bool stack_walk_open_file(struct stack_walk *walk, const char *folder, uint64_t extent,
                          struct error *err) {
    struct extent_file_info info;
    *walk = (struct stack_walk){extent, .read = read_file, .context = &walk->fd};
    if (!extent_file_inspect(folder, extent, &info, err) ||
        !extent_file_open(folder, extent, &walk->fd, err))
        return false;
    walk->has_file = true;
    walk->size = MIN(info.shard_size, EXTENT_BYTES_MAX);
    return true;
}

void stack_walk_close(struct stack_walk *walk) {
    if (walk->has_file)
        file_close_at(&walk->fd);
    g_free(walk->window);
    *walk = (struct stack_walk){0};
}

static struct slice read_window(struct stack_walk *walk, size_t len) {
    len = MIN(len, walk->size - walk->offset);
    walk->read(walk->context, walk->offset, walk->window, len);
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
    if (!walk->window)
        walk->window = g_malloc(STACK_HEADER_MAX);
    walk->has_gap |= walk->size == 0;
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
