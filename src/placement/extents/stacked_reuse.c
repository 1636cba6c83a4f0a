#include "src/placement/extents/stacked_reuse.h"

#include "src/placement/extents/extent_read.h"
#include "src/placement/extents/extent_rpc.h"

static bool is_whole_on(struct replicas *replicas, uint64_t id, struct stack_place place) {
    if (id != cluster_node_id(replicas->cluster))
        return extent_rpc_check_stack(replicas, id, place);
    AUTO_STACK_COPY copy = {0};
    struct error ignored;
    return stack_damage_check(replicas->extents, place, CHECK_CRCS, &copy, &ignored) &&
           stack_copy_is_whole(&copy);
}

/* Returns the stack's header if its chunks may be reused, and otherwise NULL. */
static struct stack *check_stack(struct replicas *replicas, struct snapshot *snapshot,
                                 struct stack_place place) {
    AUTO_ARENA arena = {0};
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    struct extent_record extent;
    struct error ignored;
    if (!rows_read_extent(snapshot, place.extent, &arena, &extent, &ignored))
        return NULL;
    member_mask holders = extent_holders(roster, &extent) & ~replicas_find_down(replicas, roster) &
                          ~replicas_find_stalled(replicas, roster);
    if (member_count(holders) < placement_quorum(roster))
        return NULL;
    FOR_EACH_MEMBER(position, holders) {
        if (!is_whole_on(replicas, roster->members[position].id, place))
            return NULL;
    }
    struct stack *header = NULL;
    return extent_read_header(replicas, place, &header, &ignored) ? header : NULL;
}

void stacked_reuse_find(struct replicas *replicas, const struct chunk *chunks, size_t count,
                        bool *is_reused) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    g_autoptr(chunk_stack_t) header = NULL;
    struct stack_place checked = {0};
    for (size_t i = 0; i < count; i++) {
        struct stack_record stack;
        struct error ignored;
        is_reused[i] = false;
        if (!extent_locate(snapshot, &chunks[i].sha, &stack, &ignored) || !stack.place.extent)
            continue;
        if (!stack_place_equal(stack.place, checked)) {
            checked = stack.place;
            stack_unref(header);
            header = check_stack(replicas, snapshot, checked);
        }
        is_reused[i] = header && stack_find(header, &chunks[i].sha) < STACK_CHUNKS_MAX;
        replicas->reused_bytes += is_reused[i] ? chunks[i].bytes.len : 0;
    }
}
