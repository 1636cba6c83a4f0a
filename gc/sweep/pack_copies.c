#include "gc/sweep/pack_copies.h"

#include "keys/schema/hlc.h"
#include "src/base/thread/pace.h"
#include "src/pack/chunk_store_internal.h"
#include "src/placement/extents/extent_read.h"
#include "src/placement/extents/extent_rows.h"

enum {
    PAGE_CHUNKS = 256, /* Uploads wait while this many chunks are unlinked. */
    RETRY_MS = 30 * SECOND_MS,
};

struct candidate {
    uint64_t stack;
    uint64_t written_at_ts;
    struct sha256 sha;
    bool is_in_intact_stack;
};

struct page {
    struct collector *collector;
    uint32_t pack;
    struct snapshot *snapshot;
    uint64_t fence_ts;
    size_t count;
    struct candidate candidates[PAGE_CHUNKS];
    size_t dropped;
};

static bool add_if_stacked(struct page *page, const struct sha256 *sha, struct error *err) {
    struct count_record record;
    struct indexed_chunk row;
    struct error ignored;
    if (!rows_read_count(page->snapshot, sha, &record, NULL, &ignored) || !record.home.stack)
        return true;
    if (!index_get(page->collector->chunk_store->index, sha, &row, err))
        return false;
    if (row.written_at_ts >= page->fence_ts)
        repacked_packs_note(&page->collector->repacked_packs, page->pack, row.written_at_ts);
    else
        page->candidates[page->count++] =
            (struct candidate){record.home.stack, row.written_at_ts, .sha = *sha};
    return true;
}

/* Lists the next records from *offset on. Sets *is_last at the end of the pack. */
static bool read_page(struct page *page, uint32_t *offset, bool *is_last, struct error *err) {
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, page->collector->chunk_store->index, page->pack, *offset);
    struct pack_range range;
    struct sha256 sha;
    size_t seen = 0;
    for (; seen < PAGE_CHUNKS && pack_range_walk_next(&walk, &range, &sha); seen++) {
        *offset = range.offset + 1;
        if (!add_if_stacked(page, &sha, err))
            return false;
    }
    *is_last = seen < PAGE_CHUNKS;
    return pack_range_walk_status(&walk, err);
}

/* Always fails: with ERR_SOURCE_CHANGED if the stack was not found because it has moved. */
static bool heal_unless_moved(struct replicas *replicas, uint64_t id, struct stack_place place,
                              struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    struct stack_record now;
    if (!cluster_read(replicas->cluster, &snapshot, err))
        return false;
    if (!rows_read_stack(snapshot, id, &now, err) || !stack_place_equal(now.place, place))
        return error_set(err, ERR_SOURCE_CHANGED, "the stack has moved");
    extent_store_request_heal(replicas->extents, place.extent);
    return error_set(err, ERR_UNAVAILABLE, "the stack awaits healing");
}

/* Where the data folder is the one drive, a whole copy there is as good as the one in its pack. */
static bool has_own_copy(struct replicas *replicas, const struct extent_row *extent) {
    const struct shard_layout *layout = &extent->record.layout;
    size_t position = shard_position_on(layout, cluster_node_id(replicas->cluster));
    return layout->data_shards == 1 && position < SHARDS_MAX &&
           !layout->shards[position].is_damaged && !drive_set_has_drives(replicas->drives) &&
           !extent_store_is_suspect(replicas->extents, extent->id);
}

/* The drop must not leave a chunk less protected. That is judged after the stack is loaded, since
 * the load may meet damage. */
static bool load_stack(const struct page *page, uint64_t id, struct stack_copy *out,
                       struct error *err) {
    struct replicas *replicas = page->collector->replicas;
    AUTO_ARENA arena = {0};
    struct stack_record stack;
    struct extent_row extent;
    if (!rows_read_stack(page->snapshot, id, &stack, err) ||
        !extent_load_stack(replicas, stack.place, out, err))
        return false;
    if (!stack_copy_is_whole(out))
        return heal_unless_moved(replicas, id, stack.place, err);
    if (!extent_row_get(store_latest(cluster_store(replicas->cluster)), stack.place.extent, &arena,
                        &extent, err))
        return false;
    if (!extent.id)
        return error_set(err, ERR_SOURCE_CHANGED, "the stack has moved");
    return has_own_copy(replicas, &extent) || extent_is_protected(replicas, &extent) ||
           error_set(err, ERR_UNAVAILABLE, "an extent awaits repair");
}

static int compare_stacks(const void *first, const void *second) {
    uint64_t a = ((const struct candidate *)first)->stack;
    uint64_t b = ((const struct candidate *)second)->stack;
    return (a > b) - (a < b);
}

/* A pack is tried again at once if a stack has moved, and else after a while. Only unreadable rows
 * are left to the orphan scan. */
static void try_again(const struct page *page, const struct error *failure) {
    struct collector *collector = page->collector;
    uint64_t later_ts = cluster_now(collector->cluster) + hlc_of_ms(RETRY_MS);
    if (failure->code != ERR_CORRUPT)
        repacked_packs_note(&collector->repacked_packs, page->pack,
                            failure->code == ERR_SOURCE_CHANGED ? 0 : later_ts);
}

static void check_stacks(struct page *page) {
    qsort(page->candidates, page->count, sizeof *page->candidates, compare_stacks);
    AUTO_STACK_COPY copy = {0};
    for (size_t i = 0; i < page->count; i++) {
        struct candidate *candidate = &page->candidates[i];
        if (i == 0 || candidate->stack != candidate[-1].stack) {
            struct error failure;
            stack_copy_release(&copy);
            pace_rest();
            if (!load_stack(page, candidate->stack, &copy, &failure)) {
                stack_copy_release(&copy);
                try_again(page, &failure);
            }
        }
        candidate->is_in_intact_stack = stack_copy_is_whole(&copy) &&
                                        stack_find(copy.stack, &candidate->sha) < STACK_CHUNKS_MAX;
    }
}

static bool may_drop(size_t position, const struct indexed_chunk *row, void *context) {
    struct page *page = context;
    bool is_dropped = gc_may_drop_copy((struct drop_view){
        page->candidates[position].is_in_intact_stack, page->fence_ts, row->written_at_ts});
    page->dropped += is_dropped;
    return is_dropped;
}

static bool drop_page(struct page *page, struct error *err) {
    if (page->count == 0)
        return true;
    check_stacks(page);
    /* The metadata must lead to the extent even if the log is lost after a power cut. */
    store_sync(cluster_store(page->collector->cluster));
    struct sha256 shas[PAGE_CHUNKS];
    for (size_t i = 0; i < page->count; i++)
        shas[i] = page->candidates[i].sha;
    if (!chunk_store_unlink(page->collector->chunk_store, shas, page->count, may_drop, page, err))
        return false;
    page->collector->counters.dropped_copies += page->dropped;
    return true;
}

static bool drop_from_pack(struct collector *collector, uint32_t pack, struct error *err) {
    g_autofree struct page *page = g_new(struct page, 1);
    uint32_t offset = 0;
    for (bool is_last = false; !is_last && !collector->stopping; pace_rest()) {
        g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
        *page = (struct page){collector, pack, .snapshot = snapshot};
        if (!rows_read_fence(snapshot, &page->fence_ts, err) ||
            !read_page(page, &offset, &is_last, err) || !drop_page(page, err))
            return false;
    }
    return true;
}

/* The cleaner may have moved a noted copy to one of the newest packs. */
static void follow_cleaner(struct pack_copies *state, struct collector *collector) {
    uint32_t open_pack = index_totals(collector->chunk_store->index).checkpoint_pack;
    uint64_t moved_bytes = chunk_store_stats(collector->chunk_store).moved_bytes;
    bool has_work = repacked_packs_oldest(&collector->repacked_packs) != UINT64_MAX;
    if (moved_bytes != state->moved_bytes && (has_work || state->had_work))
        for (uint32_t pack = state->open_pack; pack <= open_pack; pack++)
            repacked_packs_note(&collector->repacked_packs, pack, 0);
    *state = (struct pack_copies){open_pack, moved_bytes, has_work};
}

bool pack_copies_drop(struct pack_copies *state, struct collector *collector, struct error *err) {
    follow_cleaner(state, collector);
    uint64_t fence_ts;
    if (!rows_read_fence(store_latest(cluster_store(collector->cluster)), &fence_ts, err))
        return false;
    g_autoptr(GArray) packs = repacked_packs_take(&collector->repacked_packs, fence_ts);
    for (size_t i = 0; i < packs->len; i++)
        if (!drop_from_pack(collector, g_array_index(packs, uint32_t, i), err))
            return error_wrap(err, "drop the copies of repacked chunks");
    return true;
}
