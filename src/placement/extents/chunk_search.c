#include "src/placement/extents/chunk_search.h"

#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/base/log.h"
#include "src/extent/stack_walk.h"
#include "src/placement/extents/shard_gather.h"

/* A row is only a key: this prefix, the SHA-256, and the fields of the place. */
#define ROW_PREFIX SLICE("!")

enum {
    WRITE_BUFFER_BYTES = 8 * MIB
};

struct chunk_search {
    char *folder;
    struct store *places;
};

void chunk_search_release(struct replicas *replicas) {
    g_autofree struct chunk_search *search = g_steal_pointer(&replicas->search);
    struct error ignored;
    if (!search)
        return;
    store_close(search->places);
    if (search->folder && !file_tree_delete(search->folder, &ignored))
        log_warning("%s", ignored.cause);
    g_free(search->folder);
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

/* Each extent is walked once, from the first of its files. */
static void add_extent(struct replicas *replicas, const struct drive *drive, uint64_t file) {
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct local_shard));
    shard_job_find(replicas->drives, extent_id_of_file(file), files, &(struct error){0});
    const struct local_shard *first = (const struct local_shard *)files->data;
    if (!files->len || first->drive != drive || first->id != file)
        return;
    struct shard_sources sources;
    shard_sources_of_file(&sources, replicas, local_shards_best(files), SEARCH_HERE);
    AUTO_STACK_WALK walk = shard_gather_walk(&sources);
    struct stack_place place;
    for (struct stack *stack; (stack = stack_walk_next(&walk, &place)); stack_unref(stack))
        add_stack(replicas->search->places, stack, place);
}

/* A drive that cannot be listed is left out, since the rest may still be of use. */
static void add_drive(struct replicas *replicas, struct drive *drive) {
    g_autoptr(GArray) ids = NULL;
    struct error err;
    if (!shard_job_list(drive, &ids, &err))
        log_error("%s", err.cause);
    for (size_t i = 0; ids && i < ids->len; i++)
        add_extent(replicas, drive, g_array_index(ids, uint64_t, i));
}

static bool list_places(struct replicas *replicas, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replicas->search_lock);
    if (!replicas->search)
        replicas->search = g_new0(struct chunk_search, 1);
    struct chunk_search *search = replicas->search;
    if (search->places)
        return true;
    GError *failure = NULL;
    if (!search->folder && !(search->folder = g_dir_make_tmp("talus-XXXXXX", &failure)))
        return error_from_glib(err, failure);
    if (!store_open(search->folder, (struct store_settings){true, WRITE_BUFFER_BYTES},
                    &search->places, err))
        return false;
    log_warning("the metadata does not lead to a chunk, so all extents are searched");
    FOR_EACH_DRIVE(drive, replicas->drives) {
        add_drive(replicas, drive);
    }
    return true;
}

bool chunk_search_find(struct replicas *replicas, const struct sha256 *sha, GArray *out,
                       struct error *err) {
    if (extent_store_files(replicas->extents) == 0)
        return true;
    if (!list_places(replicas, err))
        return error_wrap(err, "search the extents");
    AUTO_ARENA arena = {0};
    struct slice prefix = arena_join(&arena, ROW_PREFIX, sha256_slice(sha));
    g_autoptr(scan_t) scan =
        scan_open(store_latest(replicas->search->places), prefix, key_prefix_end(&arena, prefix));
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
