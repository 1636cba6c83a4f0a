#include "src/repack/rewrite.h"

#include "keys/schema/hlc.h"
#include "raft/transact.h"
#include "src/repack/backlog.h"
#include "src/repack/extent_draft.h"
#include "src/repack/salvage.h"

enum {
    DEAD_DIVISOR = 10,
    /* With the weekly purge of packs, log and metadata, this keeps the promise of 30 days even if a
     * rewrite has to wait. */
    DEAD_DAYS_MAX = 7,
    /* A bucket's small extents are merged once there are this many without dead bytes. One with
     * dead bytes may be what a damaged stack has left, which no merge removes. */
    MERGE_COUNT = 4,
    PAGE_EXTENTS = 65536,
};

bool rewrite_is_due(struct waste_view view) {
    return view.has_dead && (view.dead_bytes >= view.size / DEAD_DIVISOR ||
                             view.dead_for_ms >= DEAD_DAYS_MAX * DAY_MS);
}

/* The rewrite of some extents of one bucket. */
struct rewriting {
    struct repack_job *job;
    struct extent_draft *draft;
    GArray *emptied;  /* The ids of the extents whose stacks are all in the draft, or committed. */
    bool has_skipped; /* An extent could not be read, for the reason in `skipped`. */
    struct error skipped;
};

static void rewriting_release(struct rewriting *work) {
    extent_draft_free(work->draft);
    g_array_unref(work->emptied);
}

/* A stack never moves back into an extent, so this needs no check. If a damaged stack is left, the
 * extent is tried again as if its first chunk had just died, since the damage may pass. */
static bool decide_retire(struct decision *decision, void *context, struct error *err) {
    const struct rewriting *work = context;
    const GArray *ids = work->emptied;
    struct counters retry = {{[WASTE_INVERTED_TS] = ~cluster_now(work->job->replicas->cluster)}};
    for (size_t i = 0; i < ids->len; i++) {
        uint64_t id = g_array_index(ids, uint64_t, i);
        AUTO_ARENA arena = {0};
        struct extent_row extent;
        g_autoptr(GArray) stacks = NULL;
        if (!extent_row_get(decision->snapshot, id, &arena, &extent, err) ||
            !extent_row_list_stacks(decision->snapshot, &extent, &stacks, err))
            return false;
        if (stacks->len) {
            txn_set(decision->txn, key_by_id(&arena, FAMILY_WASTE, id),
                    counters_encode(&arena, &retry));
            continue;
        }
        txn_delete(decision->txn, key_by_id(&arena, FAMILY_WASTE, id));
        if (extent.id)
            txn_delete(decision->txn, key_by_id(&arena, FAMILY_EXTENT, id));
    }
    return true;
}

static bool flush(struct rewriting *work, struct error *err) {
    struct repack_job *job = work->job;
    uint64_t written_before = job->written_bytes;
    if (!extent_draft_commit(work->draft, err))
        return false;
    job->rewritten_bytes += job->written_bytes - written_before;
    if (!cluster_transact_as_is(job->replicas->cluster, decide_retire, work, err))
        return false;
    g_array_set_size(work->emptied, 0);
    return true;
}

static bool move_stack(struct rewriting *work, uint64_t extent, uint64_t id,
                       struct salvage_census *census, struct error *err) {
    struct replicas *replicas = work->job->replicas;
    AUTO_OLD_STACK old = {0};
    if (!old_stack_load(replicas, id, &old, err))
        return false;
    if (old.row.record.place.extent != extent)
        return true;
    if (old.copy.stack && !chunk_set_count(old.alive)) {
        extent_draft_remove(work->draft, &old.row);
        return true;
    }
    struct error failure;
    return (stack_copy_is_whole(&old.copy) &&
            extent_draft_add(work->draft, &(struct stack_change){.old = &old}, &failure)) ||
           salvage_stack(work->job, work->draft, &old, census, err);
}

static bool list_stacks(struct cluster *cluster, uint64_t id, GArray **out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    struct extent_row extent;
    return extent_row_get(snapshot, id, &arena, &extent, err) &&
           extent_row_list_stacks(snapshot, &extent, out, err);
}

static bool move_stacks(struct rewriting *work, uint64_t extent, struct error *err) {
    g_autoptr(GArray) stacks = NULL;
    if (!list_stacks(work->job->replicas->cluster, extent, &stacks, err))
        return false;
    AUTO(salvage_census_release) struct salvage_census census = {.stacks = stacks};
    for (size_t i = 0; i < stacks->len; i++) {
        if (!repack_job_step(work->job, err))
            return false;
        /* One extent that cannot be read must not keep the dead bytes of the others. */
        struct error failure;
        if (!move_stack(work, extent, g_array_index(stacks, struct stack_row, i).id, &census,
                        &failure)) {
            work->has_skipped = true;
            work->skipped = failure;
            return true;
        }
        if (extent_draft_is_full(work->draft) && !flush(work, err))
            return false;
    }
    g_array_append_val(work->emptied, extent);
    return true;
}

struct candidate {
    uint64_t id;
    uint64_t generation;
    uint64_t living_bytes;
    bool is_due; /* If it is not, it is small. */
    bool has_dead;
    const struct shard_layout *recoded; /* Its layout, if it is rewritten only to get another. */
};

/* An extent in which nothing lives is retired at once. That needs no room, and makes some on a full
 * disk. */
static bool rewrite_extents(struct repack_job *job, const struct candidate *candidates,
                            size_t count, struct error *err) {
    AUTO(rewriting_release)
    struct rewriting work = {
        job, extent_draft_new(job->replicas, candidates->generation, &job->written_bytes),
        .emptied = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    if (candidates->recoded)
        extent_draft_recode(work.draft, candidates->recoded);
    for (size_t i = 0; i < count; i++)
        if (!move_stacks(&work, candidates[i].id, err) ||
            (candidates[i].living_bytes == 0 && !flush(&work, err)))
            return false;
    if (!flush(&work, err))
        return false;
    if (work.has_skipped)
        *err = work.skipped;
    return !work.has_skipped;
}

/* An extent whose row cannot be read is left alone. */
static void add_candidate(struct repack_job *job, struct snapshot *snapshot,
                          enum rewrite_scope scope, uint64_t id, struct row row, GArray *out) {
    AUTO_ARENA arena = {0};
    struct counters waste;
    struct extent_row extent;
    struct error ignored;
    if (!counters_decode(row.value, &waste, &ignored) ||
        !extent_row_get(snapshot, id, &arena, &extent, &ignored) ||
        !backlog_is_own(job->replicas, extent.record.generation))
        return;
    uint64_t now_ts = cluster_now(job->replicas->cluster);
    uint64_t since_ts = ~waste.fields[WASTE_INVERTED_TS];
    struct waste_view view = {extent.record.size, waste.fields[WASTE_DEAD_BYTES],
                              since_ts != UINT64_MAX, hlc_to_ms(now_ts - MIN(since_ts, now_ts))};
    struct candidate candidate = {id, extent.record.generation,
                                  view.size - MIN(view.dead_bytes, view.size),
                                  scope == REWRITE_ALL_DEAD ? view.has_dead : rewrite_is_due(view),
                                  .has_dead = view.has_dead};
    if (candidate.is_due ||
        extent_is_small(view.size, extent.record.stack_ids.len / sizeof(uint64_t)))
        g_array_append_val(out, candidate);
}

/* Lists the next candidates above the id *after, and advances it. It becomes 0 at the end. */
static bool list_candidates(struct repack_job *job, enum rewrite_scope scope, uint64_t *after,
                            GArray *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(job->replicas->cluster);
    g_autoptr(scan_t) scan =
        scan_open(snapshot, key_after(&arena, key_by_id(&arena, FAMILY_WASTE, *after)),
                  key_prefix_end(&arena, family_prefix(FAMILY_WASTE)));
    struct row row;
    for (struct slice key; out->len < PAGE_EXTENTS && row_next(scan, &key, &row);) {
        *after = key_id(FAMILY_WASTE, key);
        add_candidate(job, snapshot, scope, *after, row, out);
    }
    if (out->len < PAGE_EXTENTS)
        *after = 0;
    return scan_status(scan, err);
}

/* By bucket, and within one the emptiest first, since those return the most space. */
static int compare_candidates(const void *first, const void *second) {
    const struct candidate *a = first;
    const struct candidate *b = second;
    if (a->generation != b->generation)
        return a->generation < b->generation ? -1 : 1;
    return (a->living_bytes > b->living_bytes) - (a->living_bytes < b->living_bytes);
}

static bool rewrite_page(struct repack_job *job, GArray *page, struct error *err) {
    g_array_sort(page, compare_candidates);
    struct candidate *list = (struct candidate *)page->data;
    bool succeeded = true;
    for (size_t first = 0, end = 0; first < page->len; first = end) {
        size_t small = 0;
        for (; end < page->len && list[end].generation == list[first].generation; end++)
            small += !list[end].is_due && !list[end].has_dead;
        size_t count = 0;
        for (size_t i = first; i < end; i++)
            if (list[i].is_due || small >= MERGE_COUNT)
                list[first + count++] = list[i];
        struct error later;
        succeeded &= !count || rewrite_extents(job, list + first, count, succeeded ? err : &later);
    }
    return succeeded;
}

bool rewrite_wasteful(struct repack_job *job, enum rewrite_scope scope, struct error *err) {
    bool succeeded = true;
    uint64_t after = 0;
    do {
        g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct candidate));
        struct error later;
        if (!list_candidates(job, scope, &after, page, err))
            return false;
        succeeded &= rewrite_page(job, page, succeeded ? err : &later);
    } while (after);
    return succeeded || error_wrap(err, "rewrite extents");
}

bool rewrite_extent(struct repack_job *job, uint64_t id, bool is_recode, struct error *err) {
    AUTO_ARENA arena = {0};
    struct extent_row extent;
    uint64_t written_before = job->written_bytes;
    if (!extent_row_get(store_latest(cluster_store(job->replicas->cluster)), id, &arena, &extent,
                        err))
        return false;
    struct candidate candidate = {id, extent.record.generation, extent.record.size, .is_due = true,
                                  .recoded = is_recode ? &extent.record.layout : NULL};
    bool succeeded = !extent.id || rewrite_extents(job, &candidate, 1, err);
    if (job->written_bytes != written_before)
        replicas_note_shard_event(job->replicas);
    return succeeded;
}

bool rewrite_damaged(struct repack_job *job, bool *has_worked, struct error *err) {
    g_autoptr(GArray) ids = extent_store_take_heal_requests(job->replicas->extents);
    bool succeeded = true;
    for (size_t i = 0; i < ids->len; i++) {
        uint64_t id = g_array_index(ids, uint64_t, i);
        struct error later;
        bool is_healed = rewrite_extent(job, id, false, succeeded ? err : &later);
        if (!is_healed)
            extent_store_request_heal(job->replicas->extents, id);
        succeeded &= is_healed;
        *has_worked |= is_healed;
    }
    return succeeded || error_wrap(err, "heal extents");
}

bool rewrite_measure_waste(struct cluster *cluster, uint64_t *out, struct error *err) {
    *out = 0;
    if (cluster_format(cluster) < FORMAT_2)
        return true;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_WASTE, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct counters waste;
        struct error ignored;
        if (counters_decode(row.value, &waste, &ignored))
            *out += waste.fields[WASTE_DEAD_BYTES];
    }
    return scan_status(scan, err);
}
