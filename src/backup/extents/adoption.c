#include "src/backup/extents/adoption.h"

#include "src/backup/extents/extent_walk.h"
#include "src/base/hash/crc.h"
#include "src/base/random.h"
#include "src/extent/stack_decoder.h"
#include "src/repack/extent_draft.h"

static uint64_t count_damaged(struct extent_walk *walk) {
    uint64_t damaged = 0;
    while (extent_walk_next(walk)) {
        const struct stack *stack = walk->stack;
        struct chunk_set verified =
            stack_verified_chunks(stack, extent_walk_read_stack(walk), stack_all_chunks(stack));
        damaged += stack->chunk_count - chunk_set_count(verified);
    }
    return damaged;
}

static bool declare_counts(const struct workshop *workshop, const struct stack *stack,
                           struct txn *txn, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice value =
        count_record_encode(&arena, &(struct count_record){1, .home = {.is_examined = true}});
    for (size_t position = 0; position < stack->chunk_count; position++) {
        const struct sha256 *sha = &stack->chunks[position].sha;
        bool is_present;
        if (!rows_read_count(workshop_rows(workshop), sha, &(struct count_record){0}, &is_present,
                             err))
            return false;
        if (!is_present)
            txn_set(txn, key_count(&arena, sha), value);
    }
    return true;
}

static void declare_stack(const struct extent_walk *walk, uint64_t id, uint64_t generation,
                          struct txn *txn) {
    AUTO_ARENA arena = {0};
    struct stack_record record = stack_describe(walk->stack, walk->id, walk->offset);
    txn_set(txn, key_by_id(&arena, FAMILY_STACK, id), stack_record_encode(&arena, &record));
    for (size_t position = 0; position < walk->stack->chunk_count; position++) {
        const struct stack_chunk *chunk = &walk->stack->chunks[position];
        struct chunk_home home = {true, id, .generation = generation};
        if (chunk->is_top)
            memcpy(home.sketch_keys, chunk->sketch.keys, sizeof home.sketch_keys);
        txn_place(txn, &chunk->sha, 0, &home);
    }
}

static bool commit_extent(const struct workshop *workshop, const struct extent_label *label,
                          struct slice body, struct slice stack_ids, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_TXN txn = {0};
    struct extent_record record = {.generation = label->generation,
                                   .size = (uint32_t)body.len,
                                   .crc = crc_32c(0, body),
                                   .holder_count = 1,
                                   .holders = {cluster_node_id(workshop->replicas.cluster)},
                                   .stack_ids = stack_ids};
    txn_set(&txn, key_by_id(&arena, FAMILY_EXTENT, label->id),
            extent_record_encode(&arena, &record));
    if (body.len < EXTENT_SMALL_BYTES)
        txn_sum(&txn, key_by_id(&arena, FAMILY_WASTE, label->id),
                counters_encode(&arena, &(struct counters){0}));
    return workshop_commit(workshop, &txn, err);
}

bool adoption_run(struct workshop *workshop, const struct extent_label *label, struct adoption *out,
                  struct error *err) {
    AUTO_EXTENT_WALK walk = extent_walk_begin(workshop->replicas.extents, label->id);
    struct slice body = extent_walk_load(&walk);
    out->damaged_chunks = count_damaged(&walk);
    out->is_whole = !out->damaged_chunks && !walk.has_faults;
    g_autoptr(GString) stack_ids = g_string_new(NULL);
    while (extent_walk_next(&walk)) {
        AUTO_TXN txn = {0};
        uint64_t id = random_id();
        codec_put_fixed(stack_ids, id, 8);
        if (!declare_counts(workshop, walk.stack, &txn, err))
            return false;
        if (out->is_whole)
            declare_stack(&walk, id, label->generation, &txn);
        if (!workshop_commit(workshop, &txn, err))
            return false;
    }
    return !out->is_whole || commit_extent(workshop, label, body, slice_of_string(stack_ids), err);
}
