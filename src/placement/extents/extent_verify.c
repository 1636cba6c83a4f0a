#include "src/placement/extents/extent_verify.h"

#include "src/placement/extents/extent_read.h"
#include "src/placement/extents/shard_marks.h"

enum {
    /* Decoding and hashing this many plain bytes is charged like reading one from the disk. */
    PLAIN_BYTES_PER_COST = 8
};

static bool find_next(struct replicas *replicas, uint64_t after, struct arena *arena,
                      struct extent_row *extent, GArray **stacks, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    for (;; after = extent->id) {
        arena_release(arena);
        if (!extent_row_next(snapshot, after, arena, extent, err))
            return false;
        if (!extent->id)
            return true;
        if (shard_layout_is_local(replicas, &extent->record.layout))
            return extent_row_list_stacks(snapshot, extent, stacks, err);
    }
}

/* Files may be gone because their extent has just been replaced, or their shards moved. */
static bool is_unchanged(struct replicas *replicas, const struct extent_row *extent) {
    AUTO_ARENA arena = {0};
    struct extent_row now;
    struct error ignored;
    return extent_row_get(store_latest(cluster_store(replicas->cluster)), extent->id, &arena, &now,
                          &ignored) &&
           now.id && shard_layout_is_local(replicas, &now.record.layout);
}

/* A node with a whole copy judges that by itself. Otherwise one node decodes for all: that of the
 * first shard which can be read. Returns false if this node has nothing to decode. */
static bool choose_sources(struct replicas *replicas, const struct extent_row *extent,
                           struct shard_sources *out) {
    const struct shard_layout *layout = &extent->record.layout;
    struct extent_row judged = *extent;
    size_t readable = 0;
    size_t own_copies = 0;
    bool is_first = false;
    for (size_t position = 0; position < layout->count; position++) {
        struct shard_site site = shard_site_of(replicas, layout->shards[position].drive);
        if (site.state >= SITE_AWAY)
            continue;
        is_first |= readable++ == 0 && site.local;
        if (site.local && layout->data_shards == 1)
            judged.record.layout.shards[own_copies++] = layout->shards[position];
    }
    judged.record.layout.count = own_copies ? own_copies : layout->count;
    shard_sources_of_row(out, replicas, &judged);
    out->scope = SEARCH_NOWHERE;
    return own_copies || (is_first && readable >= layout->data_shards);
}

/* Returns false if it is told to stop. A drive that goes away meanwhile shows nothing. */
static bool decode_stacks(const struct extent_verifier *verifier, struct shard_sources *sources,
                          const GArray *stacks, uint64_t *damaged_chunks) {
    for (size_t i = 0; i < stacks->len; i++) {
        const struct stack_record *stack = &g_array_index(stacks, struct stack_row, i).record;
        AUTO_STACK_COPY copy = {0};
        extent_load_stack_from(sources, stack->place, &copy);
        stack_copy_verify(&copy);
        if (!sources->has_doubt)
            *damaged_chunks += stack->chunks - MIN(chunk_set_count(copy.intact), stack->chunks);
        uint64_t cost = stack->plain_bytes / PLAIN_BYTES_PER_COST;
        if (!verifier->pace(cost - MIN(stack->place.len, cost), verifier->context))
            return false;
    }
    return true;
}

/* Otherwise a scrub would push the data that clients read out of the page cache. */
static void drop_from_cache(struct replicas *replicas, const struct extent_row *extent) {
    const struct shard_layout *layout = &extent->record.layout;
    for (size_t position = 0; position < layout->count; position++) {
        struct drive *drive = drive_set_find(replicas->drives, layout->shards[position].drive);
        if (drive)
            shard_job_drop_cache(drive, extent->id + shard_index_at(layout, position));
    }
}

static uint64_t count_own_bytes(const struct extent_verifier *verifier,
                                const struct extent_row *extent, shard_mask damaged) {
    const struct shard_layout *layout = &extent->record.layout;
    uint64_t bytes = 0;
    for (size_t position = 0; position < layout->count; position++) {
        const struct drive *drive =
            drive_set_find(verifier->replicas->drives, layout->shards[position].drive);
        bytes += drive && drive_is_readable(drive) ? extent->record.shard_size : 0;
        if (drive && damaged & SHARD_BIT(position) && verifier->report)
            verifier->report(drive, extent->id + shard_index_at(layout, position),
                             verifier->context);
    }
    return bytes;
}

bool extent_verify_next(const struct extent_verifier *verifier, uint64_t *after,
                        struct verification *totals, struct error *err) {
    struct replicas *replicas = verifier->replicas;
    AUTO_ARENA arena = {0};
    struct extent_row extent;
    g_autoptr(GArray) stacks = NULL;
    if (!find_next(replicas, *after, &arena, &extent, &stacks, err))
        return false;
    if (!extent.id) {
        *after = UINT64_MAX;
        return true;
    }
    /* This reads the files from the disk, and the stacks then come from the page cache. If the
     * marks cannot be committed now, repair takes the extent on as a suspect. */
    shard_mask damaged;
    replicas->repair_requests += !shard_marks_update(replicas, &extent, &damaged, err);
    uint64_t bytes = count_own_bytes(verifier, &extent, damaged);
    uint64_t damaged_chunks = 0;
    struct shard_sources sources;
    bool decodes = choose_sources(replicas, &extent, &sources);
    if (decodes && !decode_stacks(verifier, &sources, stacks, &damaged_chunks))
        return true;
    drop_from_cache(replicas, &extent);
    for (size_t i = 0; decodes && i < stacks->len; i++)
        totals->chunks += g_array_index(stacks, struct stack_row, i).record.chunks;
    /* Damage that the other shards make up for must show too. */
    if (is_unchanged(replicas, &extent))
        totals->damaged_chunks += MAX(damaged_chunks, shard_count(damaged));
    /* The CRCs hold, so only its stacks can show what is wrong. */
    if (damaged_chunks && !shard_layout_has_damage(&extent.record.layout) && !sources.has_doubt)
        extent_store_request_heal(replicas->extents, extent.id);
    totals->bytes += bytes;
    *after = extent.id;
    verifier->pace(bytes, verifier->context);
    return true;
}
