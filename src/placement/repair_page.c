#include "src/placement/repair_page.h"

#include "src/placement/replica_read.h"

enum {
    PULL_CHUNKS = 32,
    /* An owner reads what it anchors, and a busy hard disk must finish before the call times out.
     */
    ANCHOR_CHUNKS = 64,
    /* A drain needs a whole pass without a failed call. */
    ANCHOR_TRIES = 3,
};

/* A record that cannot be read keeps its chunk, here as in collection. */
static bool is_referenced(struct row row) {
    struct count_record record;
    struct error ignored;
    return row.value.ptr &&
           (!count_record_decode(row.value, &record, &ignored) || record.count > 0);
}

static void add_to_page(struct repair_page *repair_page, member_mask own) {
    size_t i = repair_page->count++;
    repair_page->chunks[i] = (struct chunk){.sha = repair_page->reached};
    repair_page->owners[i] = placement_owners(repair_page->roster, &repair_page->reached);
    bool is_held = (repair_page->owners[i] & own) &&
                   chunk_store_holds(repair_page->replicas->chunk_store, &repair_page->reached);
    repair_page->holders[i] = is_held ? own : 0;
}

bool repair_page_read(struct repair_page *repair_page, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice prefix = family_prefix(FAMILY_COUNT);
    struct slice begin = repair_page->has_begun
                             ? key_after(&arena, key_count(&arena, &repair_page->reached))
                             : prefix;
    g_autoptr(snapshot_t) snapshot = cluster_peek(repair_page->replicas->cluster);
    g_autoptr(scan_t) scan = scan_open(snapshot, begin, key_prefix_end(&arena, prefix));
    member_mask own = replicas_own_bit(repair_page->replicas, repair_page->roster);
    repair_page->has_begun = true;
    repair_page->count = 0;
    repair_page->pulled_up_to = 0;
    struct slice key;
    struct row row;
    size_t rows = 0;
    for (; rows < REPAIR_PAGE_CHUNKS && row_next(scan, &key, &row); rows++) {
        struct cursor name = {.rest = key_scope(FAMILY_COUNT, key)};
        cursor_copy(&name, repair_page->reached.bytes, sizeof repair_page->reached.bytes);
        if (!cursor_done(&name))
            return error_set(err, ERR_CORRUPT, "a count's key is damaged");
        if (is_referenced(row))
            add_to_page(repair_page, own);
    }
    repair_page->is_last = rows < REPAIR_PAGE_CHUNKS;
    return scan_status(scan, err) && rows_read_fence(snapshot, &repair_page->fence_ts, err);
}

size_t repair_page_lacking(const struct repair_page *repair_page) {
    member_mask own = replicas_own_bit(repair_page->replicas, repair_page->roster);
    size_t lacking = 0;
    for (size_t i = repair_page->pulled_up_to; i < repair_page->count; i++)
        lacking += (repair_page->owners[i] & ~repair_page->holders[i] & own) != 0;
    return lacking;
}

/* No other node has it. But it may have been deleted, or uploaded here, since the page was read. */
static bool judge_absence(struct repair_page *repair_page, size_t position, struct error *err) {
    const struct sha256 *sha = &repair_page->chunks[position].sha;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct row row;
    if (!cluster_read(repair_page->replicas->cluster, &snapshot, err) ||
        !row_get(snapshot, key_count(&arena, sha), &arena, &row, err))
        return false;
    if (is_referenced(row) && !chunk_store_holds(repair_page->replicas->chunk_store, sha))
        repair_page->totals.unrecoverable++;
    return true;
}

bool repair_page_pull_some(struct repair_page *repair_page, struct error *err) {
    struct replicas *replicas = repair_page->replicas;
    member_mask own = replicas_own_bit(replicas, repair_page->roster);
    struct chunk chunks[PULL_CHUNKS];
    size_t positions[PULL_CHUNKS];
    size_t count = 0;
    for (size_t *i = &repair_page->pulled_up_to; *i < repair_page->count && count < PULL_CHUNKS;
         (*i)++) {
        if (repair_page->owners[*i] & ~repair_page->holders[*i] & own) {
            positions[count] = *i;
            chunks[count++] = repair_page->chunks[*i];
        }
    }
    if (count == 0)
        return true;
    if (!disk_reserve_require(replicas->reserve, err)) {
        repair_page->totals.unfetched += count;
        repair_page->totals.under_replicated += count;
        return err->code == ERR_DISK_FULL;
    }
    AUTO_ARENA arena = {0};
    bool all_answered = fetch_from_any(replicas, repair_page->roster, chunks, count, &arena);
    bool anchored[PULL_CHUNKS];
    /* Its source keeps its own copy, so the fence is stamp enough. */
    if (!chunk_store_anchor_some(replicas->chunk_store, chunks, count, repair_page->fence_ts,
                                 anchored, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        repair_page->holders[positions[i]] |= anchored[i] ? own : 0;
        repair_page->totals.pulled_chunks += chunks[i].bytes.ptr != NULL;
        repair_page->totals.pulled_bytes += chunks[i].bytes.len;
        repair_page->totals.unfetched += !anchored[i] && !all_answered;
        repair_page->totals.under_replicated += !anchored[i] && !all_answered;
        if (!anchored[i] && all_answered && !judge_absence(repair_page, positions[i], err))
            return false;
    }
    return true;
}

static bool ask_owner(struct repair_page *repair_page, size_t owner, const struct selection *owned,
                      const uint64_t *stamp_ts) {
    bool flags[REPAIR_PAGE_CHUNKS];
    memset(flags, true, sizeof flags);
    AUTO_CALL call = {0};
    struct replicas *replicas = repair_page->replicas;
    uint64_t id = repair_page->roster->members[owner].id;
    struct error ignored;
    bool asked =
        stamp_ts ? chunk_rpc_begin_anchor(replicas, &call, id, owned, flags, *stamp_ts, &ignored)
                 : chunk_rpc_begin_probe(replicas, &call, id, owned, true, &ignored);
    if (!asked || !chunk_rpc_read_flags(&call, owned->count, flags, &ignored))
        return false;
    for (size_t i = 0; i < owned->count; i++)
        repair_page->holders[owned->positions[i]] |= flags[i] ? MEMBER_BIT(owner) : 0;
    return true;
}

static void anchor_on_owner(struct repair_page *repair_page, size_t owner,
                            const struct selection *owned, uint64_t stamp_ts) {
    for (size_t done = 0, failures = 0; done < owned->count && failures < ANCHOR_TRIES;) {
        struct selection some = {.chunks = repair_page->chunks};
        while (some.count < MIN(ANCHOR_CHUNKS, owned->count - done))
            selection_add(&some, owned->positions[done + some.count]);
        if (ask_owner(repair_page, owner, &some, &stamp_ts))
            done += some.count;
        else
            failures++;
    }
}

/* Sets each owner's bit in `holders` for those of the chunks that it holds, by a probe or, with a
 * stamp, by an anchor. An owner that fails holds none. */
static void ask_owners(struct repair_page *repair_page, const struct selection *chunks,
                       const uint64_t *stamp_ts) {
    member_mask own = replicas_own_bit(repair_page->replicas, repair_page->roster);
    for (size_t i = 0; i < chunks->count; i++)
        repair_page->holders[chunks->positions[i]] &= own;
    for (size_t owner = 0; owner < repair_page->roster->count; owner++) {
        struct selection owned = {.chunks = repair_page->chunks};
        for (size_t i = 0; i < chunks->count; i++)
            if (repair_page->owners[chunks->positions[i]] & MEMBER_BIT(owner) & ~own)
                selection_add(&owned, chunks->positions[i]);
        if (stamp_ts)
            anchor_on_owner(repair_page, owner, &owned, *stamp_ts);
        else if (owned.count)
            ask_owner(repair_page, owner, &owned, NULL);
    }
}

/* Keeps in the selection only those that every owner holds. Returns how many it took out. */
static size_t keep_complete(struct repair_page *repair_page, struct selection *chunks) {
    member_mask down = replicas_find_down(repair_page->replicas, repair_page->roster);
    size_t count = chunks->count;
    chunks->count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t position = chunks->positions[i];
        member_mask lacking = repair_page->owners[position] & ~repair_page->holders[position];
        repair_page->totals.awaited += (lacking & ~down) != 0;
        if (repair_page->owners[position] && !lacking)
            selection_add(chunks, position);
    }
    return count - chunks->count;
}

/* The first owner that is up answers for a chunk, so that it is counted once. */
static void audit(struct repair_page *repair_page) {
    member_mask own = replicas_own_bit(repair_page->replicas, repair_page->roster);
    member_mask down = replicas_find_down(repair_page->replicas, repair_page->roster);
    struct selection audited = {.chunks = repair_page->chunks};
    for (size_t i = 0; i < repair_page->count; i++) {
        if (!(repair_page->holders[i] & own))
            continue;
        struct ranking ranking;
        placement_rank(repair_page->roster, &repair_page->chunks[i].sha, &ranking);
        if (ranking_first(&ranking, 1, down) == own)
            selection_add(&audited, i);
    }
    ask_owners(repair_page, &audited, NULL);
    repair_page->totals.under_replicated += keep_complete(repair_page, &audited);
}

static bool is_draining(const struct repair_page *repair_page) {
    const struct member *own =
        roster_find(repair_page->roster, cluster_node_id(repair_page->replicas->cluster));
    return own && own->state == MEMBER_DRAINING;
}

bool repair_page_hand_over(struct repair_page *repair_page, struct hand_over *hand_over,
                           struct error *err) {
    struct chunk_store *chunk_store = repair_page->replicas->chunk_store;
    member_mask own = replicas_own_bit(repair_page->replicas, repair_page->roster);
    struct selection *surplus = &hand_over->surplus;
    *hand_over = (struct hand_over){.surplus.chunks = repair_page->chunks,
                                    .stamp_ts = repair_page->fence_ts};
    chunk_store_unwatch_all(chunk_store);
    for (size_t i = 0; i < repair_page->count; i++) {
        if (repair_page->owners[i] & own)
            continue;
        struct indexed_chunk indexed_chunk;
        if (!chunk_store_watch(chunk_store, &repair_page->chunks[i].sha, &indexed_chunk, err))
            return false;
        /* A damaged copy counts too: it may be the last, and the fault may pass. */
        if (!indexed_chunk.pack_range.length)
            continue;
        selection_add(surplus, i);
        hand_over->stamp_ts = MAX(hand_over->stamp_ts, indexed_chunk.written_at_ts);
    }
    hand_over->held = surplus->count;
    /* The probe only spares the owners a write for what cannot be dropped yet. */
    ask_owners(repair_page, surplus, NULL);
    keep_complete(repair_page, surplus);
    ask_owners(repair_page, surplus, &hand_over->stamp_ts);
    keep_complete(repair_page, surplus);
    return true;
}

bool repair_page_drop(struct repair_page *repair_page, const struct hand_over *hand_over,
                      struct error *err) {
    const struct selection *surplus = &hand_over->surplus;
    g_autofree struct sha256 *shas = g_new(struct sha256, surplus->count);
    for (size_t i = 0; i < surplus->count; i++)
        shas[i] = repair_page->chunks[surplus->positions[i]].sha;
    size_t dropped = 0;
    bool succeeded =
        surplus->count == 0 || chunk_store_drop_watched(repair_page->replicas->chunk_store, shas,
                                                        surplus->count, &dropped, err);
    chunk_store_unwatch_all(repair_page->replicas->chunk_store);
    repair_page->totals.dropped_chunks += dropped;
    repair_page->totals.awaited += surplus->count - dropped;
    return succeeded;
}

bool repair_page_check_owners(struct repair_page *repair_page, struct error *err) {
    audit(repair_page);
    struct hand_over hand_over;
    if (!repair_page_hand_over(repair_page, &hand_over, err))
        return false;
    if (!is_draining(repair_page))
        return repair_page_drop(repair_page, &hand_over, err);
    /* A node on its way out keeps what it has: nobody waits for its space. */
    chunk_store_unwatch_all(repair_page->replicas->chunk_store);
    repair_page->totals.unclaimed += hand_over.held - hand_over.surplus.count;
    return true;
}

bool repair_page_count_lacking(const struct repair_page *repair_page, uint64_t *out,
                               struct error *err) {
    g_autofree struct repair_page *count = g_new0(struct repair_page, 1);
    count->replicas = repair_page->replicas;
    count->roster = repair_page->roster;
    count->has_begun = true;
    count->is_last = repair_page->is_last;
    count->reached = repair_page->reached;
    for (*out = repair_page_lacking(repair_page); !count->is_last;
         *out += repair_page_lacking(count))
        if (!repair_page_read(count, err))
            return false;
    return true;
}
