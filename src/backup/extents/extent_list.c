#include "src/backup/extents/extent_walk.h"

#include "src/base/io/file.h"
#include "src/base/log.h"

enum {
    USUAL_HEADER_BYTES = 16 * KIB
};

static int compare_labels(const void *first, const void *second) {
    const struct extent_label *a = first;
    const struct extent_label *b = second;
    if (a->generation != b->generation)
        return a->generation > b->generation ? -1 : 1;
    return (a->written_at_ts < b->written_at_ts) - (a->written_at_ts > b->written_at_ts);
}

bool extent_walk_list(const struct extent_store *store, GArray **out, struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!extent_files_list(store, &ids, err))
        return false;
    *out = g_array_new(FALSE, FALSE, sizeof(struct extent_label));
    for (size_t i = 0; i < ids->len; i++) {
        uint64_t id = g_array_index(ids, uint64_t, i);
        AUTO_FD fd = -1;
        struct extent_label label;
        struct error ignored;
        if (!extent_file_open(store, id, &fd, &ignored) || !extent_file_read_label(fd, id, &label))
            label = (struct extent_label){.id = id};
        g_array_append_val(*out, label);
    }
    g_array_sort(*out, compare_labels);
    return true;
}

struct extent_walk extent_walk_begin(const struct extent_store *store, uint64_t id) {
    struct extent_walk walk = {id, .fd = -1, .has_faults = true};
    struct error err;
    if (!extent_file_open(store, id, &walk.fd, &err)) {
        log_error("%s", err.cause);
        return walk;
    }
    uint64_t size = extent_file_size(store, id);
    walk.size = (uint32_t)MIN(size, EXTENT_BYTES_MAX);
    walk.body = g_malloc(walk.size + 1);
    extent_file_drop_cache(walk.fd, 0, walk.size);
    walk.has_faults = size == 0 || size > walk.size ||
                      !extent_file_read_label(walk.fd, id, &(struct extent_label){0});
    return walk;
}

void extent_walk_release(struct extent_walk *walk) {
    /* Otherwise a backup would push the data that clients read out of the page cache. */
    if (walk->fd >= 0)
        extent_file_drop_cache(walk->fd, 0, walk->size);
    file_close_at(&walk->fd);
    g_clear_pointer(&walk->stack, stack_unref);
    g_clear_pointer(&walk->body, g_free);
}

/* Stops at the end of the body. */
static struct slice read_on(struct extent_walk *walk, uint32_t offset, size_t len) {
    struct slice bytes = slice_head(slice_skip(slice_at(walk->body, walk->size), offset), len);
    if (!walk->is_loaded && bytes.len)
        extent_file_read(walk->fd, offset, walk->body + offset, bytes.len);
    return bytes;
}

struct slice extent_walk_load(struct extent_walk *walk) {
    struct slice body = read_on(walk, 0, walk->size);
    walk->is_loaded = true;
    return body;
}

/* A header's CRC covers its place, so the same bytes inside an object are never taken for one. */
static void search(struct extent_walk *walk) {
    struct slice body = extent_walk_load(walk);
    while (walk->offset < walk->size) {
        struct slice rest = slice_skip(body, walk->offset);
        walk->stack = stack_parse(rest, walk->id, walk->offset);
        if (walk->stack)
            return;
        walk->has_faults = true;
        const char *next = memmem(rest.ptr + 1, rest.len - 1, STACK_MAGIC.ptr, STACK_MAGIC.len);
        walk->offset = next ? (uint32_t)(next - body.ptr) : walk->size;
    }
}

bool extent_walk_next(struct extent_walk *walk) {
    walk->offset = walk->stack ? walk->offset + walk->stack->len : 0;
    g_clear_pointer(&walk->stack, stack_unref);
    if (walk->offset >= walk->size)
        return false;
    walk->stack =
        stack_parse(read_on(walk, walk->offset, USUAL_HEADER_BYTES), walk->id, walk->offset);
    if (!walk->stack)
        search(walk);
    return walk->stack != NULL;
}

struct slice extent_walk_read_stack(struct extent_walk *walk) {
    return read_on(walk, walk->offset, walk->stack->len);
}
