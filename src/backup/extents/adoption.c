#include "src/backup/extents/adoption.h"

#include "src/base/hash/crc.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/extent/stack_decoder.h"
#include "src/extent/stack_walk.h"
#include "src/repack/extent_draft.h"

/* What one reading of a file has found. */
struct contents {
    GPtrArray *stacks; /* The intact headers. In a whole file, each stack follows the last. */
    struct extent_record record;
};

static void contents_release(struct contents *contents) {
    g_ptr_array_unref(contents->stacks);
}

static struct adoption check_file(const char *folder, uint64_t id, struct contents *contents) {
    struct adoption result = {0};
    AUTO_STACK_WALK walk = {0};
    struct error err;
    if (!stack_walk_open_file(&walk, folder, id, &err)) {
        log_error("%s", err.cause);
        return result;
    }
    extent_file_drop_cache(folder, id);
    struct shard *copy = &contents->record.layout.shards[0];
    struct stack_place place;
    for (struct stack *stack; (stack = stack_walk_next(&walk, &place));) {
        g_ptr_array_add(contents->stacks, stack);
        g_autofree char *buffer = g_malloc(place.len);
        extent_file_read(walk.fd, place.offset, buffer, place.len);
        struct slice bytes = slice_at(buffer, place.len);
        struct chunk_set verified = stack_verified_chunks(stack, bytes, stack_all_chunks(stack));
        result.damaged_chunks += stack->chunk_count - chunk_set_count(verified);
        copy->crc = crc_32c(copy->crc, bytes);
        contents->record.size += place.len;
    }
    contents->record.shard_size = contents->record.size;
    struct extent_label label = extent_label_of(id, &contents->record, 0);
    if (!result.damaged_chunks && !walk.has_gap &&
        !extent_file_matches(walk.fd, &label, copy->crc, &result.is_whole, &err))
        log_error("%s", err.cause);
    /* Otherwise a backup would push the data that clients read out of the page cache. */
    extent_file_drop_cache(folder, id);
    return result;
}

static bool declare_counts(const struct offline_repack *repack, const struct stack *stack,
                           struct txn *txn, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice value =
        count_record_encode(&arena, &(struct count_record){1, .home = {.is_examined = true}});
    for (size_t position = 0; position < stack->chunk_count; position++) {
        const struct sha256 *sha = &stack->chunks[position].sha;
        bool is_present;
        if (!rows_read_count(offline_repack_rows(repack), sha, &(struct count_record){0},
                             &is_present, err))
            return false;
        if (!is_present)
            txn_set(txn, key_count(&arena, sha), value);
    }
    return true;
}

static void declare_stack(const struct extent_label *label, const struct stack *stack,
                          uint32_t offset, uint64_t id, struct txn *txn) {
    AUTO_ARENA arena = {0};
    struct stack_record record = stack_describe(stack, label->id, offset);
    txn_set(txn, key_by_id(&arena, FAMILY_STACK, id), stack_record_encode(&arena, &record));
    for (size_t position = 0; position < stack->chunk_count; position++) {
        const struct stack_chunk *chunk = &stack->chunks[position];
        struct chunk_home home = {true, id, .generation = label->generation};
        if (chunk->is_top)
            memcpy(home.sketch_keys, chunk->sketch.keys, sizeof home.sketch_keys);
        txn_place(txn, &chunk->sha, 0, &home);
    }
}

static bool commit_extent(const struct offline_repack *repack, uint64_t id,
                          const struct extent_record *record, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_TXN txn = {0};
    txn_set(&txn, key_by_id(&arena, FAMILY_EXTENT, id), extent_record_encode(&arena, record));
    if (extent_is_small(record->size, record->stack_ids.len / sizeof(uint64_t)))
        txn_sum(&txn, key_by_id(&arena, FAMILY_WASTE, id),
                counters_encode(&arena, &(struct counters){0}));
    return offline_repack_commit(repack, &txn, err);
}

bool adoption_run(struct offline_repack *repack, const struct extent_label *label,
                  struct adoption *out, struct error *err) {
    AUTO(contents_release)
    struct contents contents = {
        g_ptr_array_new_with_free_func((GDestroyNotify)stack_unref),
        {label->generation,
         .layout = {1, 1, {{.drive = cluster_node_id(repack->replicas.cluster)}}}}};
    *out = check_file(offline_repack_folder(repack), label->id, &contents);
    g_autoptr(GString) stack_ids = g_string_new(NULL);
    uint32_t offset = 0;
    for (size_t i = 0; i < contents.stacks->len; i++) {
        const struct stack *stack = contents.stacks->pdata[i];
        AUTO_TXN txn = {0};
        uint64_t id = random_id();
        if (!declare_counts(repack, stack, &txn, err))
            return false;
        if (out->is_whole)
            declare_stack(label, stack, offset, id, &txn);
        if (!offline_repack_commit(repack, &txn, err))
            return false;
        codec_put_fixed(stack_ids, id, 8);
        offset += stack->len;
    }
    contents.record.stack_ids = slice_of_string(stack_ids);
    return !out->is_whole || commit_extent(repack, label->id, &contents.record, err);
}
