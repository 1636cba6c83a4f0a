#include "src/placement/extents/stacked_reuse.h"

#include "src/placement/extents/extent_read.h"

static bool is_intact_at(struct replicas *replicas, const struct extent_row *extent,
                         size_t position, struct stack_place place) {
    const struct extent_record *record = &extent->record;
    const struct shard *shard = &record->layout.shards[position];
    size_t index = shard_index_at(&record->layout, position);
    uint64_t start = (uint64_t)index * record->shard_size;
    uint64_t from = MAX(start, place.offset);
    uint64_t to = MIN(start + record->shard_size, (uint64_t)place.offset + place.len);
    struct shard_site site = shard_site_of(replicas, shard->drive);
    struct extent_label label = extent_label_of(extent->id, record, position);
    return from >= to || site.state >= SITE_AWAY ||
           (site.state != SITE_AILING &&
            shard_rpc_is_intact(replicas, site, &label, shard->crc, (uint32_t)(from - start),
                                (uint32_t)(to - from)));
}

/* Returns the stack's header if its chunks may be reused, and otherwise NULL. */
static struct stack *check_stack(struct replicas *replicas, struct snapshot *snapshot,
                                 struct stack_place place) {
    AUTO_ARENA arena = {0};
    struct extent_row extent;
    struct error ignored;
    if (!extent_row_get(snapshot, place.extent, &arena, &extent, &ignored) || !extent.id ||
        !extent_is_protected(replicas, &extent))
        return NULL;
    for (size_t position = 0; position < extent.record.layout.count; position++)
        if (!is_intact_at(replicas, &extent, position, place))
            return NULL;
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
