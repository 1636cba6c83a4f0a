#include "src/extent/chunk_search.h"

#include "keys/schema/key.h"
#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/base/log.h"
#include "src/extent/extent_file.h"
#include "src/extent/stack_walk.h"

/* A row is only a key: this prefix, the SHA-256, and the fields of the place. */
#define ROW_PREFIX SLICE("!")

enum {
    WRITE_BUFFER_BYTES = 8 * MIB
};

void chunk_search_release(struct chunk_search *search) {
    struct error ignored;
    g_clear_pointer(&search->places, store_close);
    if (search->folder && !file_tree_delete(search->folder, &ignored))
        log_warning("%s", ignored.cause);
    g_clear_pointer(&search->folder, g_free);
}

static void add_stack(struct store *places, const struct stack *stack, struct stack_place place) {
    g_autoptr(batch_t) batch = batch_new();
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; i < stack->chunk_count; i++) {
        slice_append(g_string_truncate(key, 0), ROW_PREFIX);
        slice_append(key, sha256_slice(&stack->chunks[i].sha));
        codec_put_fixed(key, place.extent, 8);
        codec_put_varint(key, place.offset);
        codec_put_varint(key, place.header_len);
        codec_put_varint(key, place.len);
        batch_put(batch, slice_of_string(key), SLICE(""));
    }
    store_write(places, batch);
}

/* A file that cannot be opened is left out, since the rest may still be of use. */
static void add_extent(const struct extent_store *store, uint64_t id) {
    AUTO_STACK_WALK walk = {0};
    struct error err;
    if (!stack_walk_open(&walk, store, id, &err)) {
        log_error("%s", err.cause);
        return;
    }
    struct stack_place place;
    for (struct stack *stack; (stack = stack_walk_next(&walk, &place)); stack_unref(stack))
        add_stack(store->search.places, stack, place);
}

static bool list_places(struct extent_store *store, struct error *err) {
    struct chunk_search *search = &store->search;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
    if (search->places)
        return true;
    g_autoptr(GArray) ids = NULL;
    GError *failure = NULL;
    if (!search->folder && !(search->folder = g_dir_make_tmp("talus-XXXXXX", &failure)))
        return error_from_glib(err, failure);
    if (!extent_files_list(store, &ids, err) ||
        !store_open(search->folder, (struct store_settings){true, WRITE_BUFFER_BYTES},
                    &search->places, err))
        return false;
    log_warning("the metadata does not lead to a chunk, so all %u extents are searched", ids->len);
    for (size_t i = 0; i < ids->len; i++)
        add_extent(store, g_array_index(ids, uint64_t, i));
    return true;
}

bool chunk_search_find(struct extent_store *store, const struct sha256 *sha, GArray *out,
                       struct error *err) {
    if (store->files == 0)
        return true;
    if (!list_places(store, err))
        return error_wrap(err, "search the extents");
    AUTO_ARENA arena = {0};
    struct slice prefix = arena_join(&arena, ROW_PREFIX, sha256_slice(sha));
    g_autoptr(scan_t) scan =
        scan_open(store_latest(store->search.places), prefix, key_prefix_end(&arena, prefix));
    for (struct slice key, value; scan_next(scan, &key, &value);) {
        struct cursor cursor = {.rest = slice_skip(key, prefix.len)};
        struct stack_place place = {.extent = cursor_fixed(&cursor, 8)};
        place.offset = (uint32_t)cursor_varint(&cursor);
        place.header_len = (uint32_t)cursor_varint(&cursor);
        place.len = (uint32_t)cursor_varint(&cursor);
        g_array_append_val(out, place);
    }
    return scan_status(scan, err);
}
