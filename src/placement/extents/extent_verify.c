#include "src/placement/extents/extent_verify.h"

#include "src/extent/extent_file.h"
#include "src/extent/stack_damage.h"
#include "src/placement/extents/extent_rows.h"

enum {
    /* Decoding and hashing this many plain bytes is charged like reading one from the disk. */
    PLAIN_BYTES_PER_COST = 8
};

/* A file may be gone because its extent has just been replaced. */
static bool is_still_held(struct replicas *replicas, uint64_t id) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    struct extent_row row;
    struct error ignored;
    return extent_row_get(snapshot, id, &arena, &row, &ignored) &&
           extent_record_has_holder(&row.record, cluster_node_id(replicas->cluster));
}

static bool verify_stack(struct replicas *replicas, const struct stack_record *stack,
                         struct verification *totals, struct error *err) {
    AUTO_STACK_COPY copy = {0};
    if (!stack_damage_check(replicas->extents, stack->place, CHECK_THOROUGHLY, &copy, err)) {
        if (err->code != ERR_CORRUPT)
            return false;
        if (!is_still_held(replicas, stack->place.extent))
            return true;
        replicas->repair_requests++;
    }
    totals->chunks += stack->chunks;
    totals->bytes += stack->place.len;
    totals->damaged_chunks += stack->chunks - MIN(chunk_set_count(copy.intact), stack->chunks);
    return true;
}

static bool find_next(struct replicas *replicas, uint64_t after, struct arena *arena,
                      struct extent_row *extent, GArray **stacks, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    for (;; after = extent->id) {
        arena_release(arena);
        if (!extent_row_next(snapshot, after, arena, extent, err))
            return false;
        if (!extent->id)
            return true;
        if (extent_record_has_holder(&extent->record, cluster_node_id(replicas->cluster)) ||
            extent_file_size(replicas->extents, extent->id))
            return extent_row_list_stacks(snapshot, extent, stacks, err);
    }
}

bool extent_verify_next(struct replicas *replicas, uint64_t *after, struct verification *totals,
                        verify_pace_fn *pace, void *context, struct error *err) {
    AUTO_ARENA arena = {0};
    struct extent_row extent;
    g_autoptr(GArray) stacks = NULL;
    if (!find_next(replicas, *after, &arena, &extent, &stacks, err))
        return false;
    if (!extent.id) {
        *after = UINT64_MAX;
        return true;
    }
    /* This reads the file from the disk, and the stacks then come from the page cache. */
    stack_damage_check_extent(replicas->extents, extent.id, &extent.record);
    uint64_t cost = extent.record.size;
    for (size_t i = 0; i < stacks->len; i++) {
        const struct stack_record *stack = &g_array_index(stacks, struct stack_row, i).record;
        if (!pace(cost, context))
            return true;
        if (!verify_stack(replicas, stack, totals, err))
            return false;
        cost = stack->plain_bytes / PLAIN_BYTES_PER_COST;
        cost -= MIN(stack->place.len, cost);
    }
    *after = extent.id;
    return true;
}
