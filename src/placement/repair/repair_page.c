#include "src/placement/repair/repair_page.h"

#include "src/placement/chunks/replica_read.h"
#include "src/placement/extents/stack_survey.h"

enum {
    PULL_CHUNKS = 32,
    /* The chunks in one anchor call. An owner reads each chunk that it anchors, and a busy hard
     * disk must finish before the call times out. */
    ANCHOR_CHUNKS = 64,
    /* Failed calls are retried, because a drain ends only after a whole pass in which every anchor
     * succeeded. */
    ANCHOR_TRIES = 3,
};

/* A count record that cannot be decoded counts as a reference, as it does in collection. */
static struct count_record read_count(struct row row) {
    struct count_record record = {0};
    struct error ignored;
    bool is_readable = !row.value.ptr || count_record_decode(row.value, &record, &ignored);
    return is_readable ? record : (struct count_record){.count = 1};
}

bool repair_page_is_draining(const struct repair_page *page) {
    const struct member *own = roster_find(page->roster, cluster_node_id(page->replicas->cluster));
    return own && own->state == MEMBER_DRAINING;
}

/* A copy in this node's packs may be the last good one, if it was uploaded after its stack was
 * damaged. A drain must then wait until the stack is healed. */
static void check_pack_copy(struct repair_page *page, struct stack_place place) {
    AUTO_STACK_COPY copy = {0};
    struct error ignored;
    if (extent_load_stack(page->replicas, place, &copy, &ignored) && stack_copy_is_whole(&copy))
        return;
    extent_store_request_heal(page->replicas->extents, place.extent);
    page->totals.unclaimed++;
}

static void check_stacked(struct repair_page *page, struct snapshot *snapshot, uint64_t stack_id) {
    bool is_draining = repair_page_is_draining(page);
    struct stack_record stack;
    struct error ignored;
    if (!page->lost_extents || (!g_hash_table_size(page->lost_extents) && !is_draining) ||
        !rows_read_stack(snapshot, stack_id, &stack, &ignored))
        return;
    AUTO(stack_survey_release) struct stack_survey survey = {0};
    bool is_held = chunk_store_holds(page->replicas->chunk_store, &page->reached);
    if (is_held && is_draining)
        check_pack_copy(page, stack.place);
    else if (!is_held && g_hash_table_contains(page->lost_extents, &stack.place.extent))
        page->totals.unrecoverable += !stack_survey_finds(page->replicas, &survey, &page->reached);
}

static void add_to_page(struct repair_page *page, member_mask own) {
    size_t i = page->count++;
    page->chunks[i] = (struct chunk){.sha = page->reached};
    page->owners[i] = placement_owners(page->roster, &page->reached);
    bool is_held =
        (page->owners[i] & own) && chunk_store_holds(page->replicas->chunk_store, &page->reached);
    page->holders[i] = is_held ? own : 0;
}

bool repair_page_read(struct repair_page *page, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice prefix = family_prefix(FAMILY_COUNT);
    struct slice begin =
        page->has_begun ? key_after(&arena, key_count(&arena, &page->reached)) : prefix;
    g_autoptr(snapshot_t) snapshot = cluster_peek(page->replicas->cluster);
    g_autoptr(scan_t) scan = scan_open(snapshot, begin, key_prefix_end(&arena, prefix));
    member_mask own = replicas_own_bit(page->replicas, page->roster);
    page->has_begun = true;
    page->count = 0;
    page->pulled_up_to = 0;
    struct slice key;
    struct row row;
    size_t rows = 0;
    for (; rows < REPAIR_PAGE_CHUNKS && row_next(scan, &key, &row); rows++) {
        struct cursor name = {.rest = key_scope(FAMILY_COUNT, key)};
        cursor_copy(&name, page->reached.bytes, sizeof page->reached.bytes);
        if (!cursor_done(&name))
            return error_set(err, ERR_CORRUPT, "a count's key is damaged");
        struct count_record record = read_count(row);
        if (record.count && record.home.stack)
            check_stacked(page, snapshot, record.home.stack);
        else if (record.count)
            add_to_page(page, own);
    }
    page->is_last = rows < REPAIR_PAGE_CHUNKS;
    return scan_status(scan, err) && rows_read_fence(snapshot, &page->fence_ts, err);
}

size_t repair_page_lacking(const struct repair_page *page) {
    member_mask own = replicas_own_bit(page->replicas, page->roster);
    size_t lacking = 0;
    for (size_t i = page->pulled_up_to; i < page->count; i++)
        lacking += (page->owners[i] & ~page->holders[i] & own) != 0;
    return lacking;
}

/* Counts a chunk that no other node has as unrecoverable, unless it has been deleted, repacked
 * or uploaded to this node since the page was read. */
static bool count_if_unrecoverable(struct repair_page *page, size_t position, struct error *err) {
    const struct sha256 *sha = &page->chunks[position].sha;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct row row;
    if (!cluster_read(page->replicas->cluster, &snapshot, err) ||
        !row_get(snapshot, key_count(&arena, sha), &arena, &row, err))
        return false;
    struct count_record record = read_count(row);
    if (record.count && !record.home.stack && !chunk_store_holds(page->replicas->chunk_store, sha))
        page->totals.unrecoverable++;
    return true;
}

bool repair_page_pull_some(struct repair_page *page, struct error *err) {
    struct replicas *replicas = page->replicas;
    member_mask own = replicas_own_bit(replicas, page->roster);
    struct chunk chunks[PULL_CHUNKS];
    size_t positions[PULL_CHUNKS];
    size_t count = 0;
    for (size_t *i = &page->pulled_up_to; *i < page->count && count < PULL_CHUNKS; (*i)++) {
        if (page->owners[*i] & ~page->holders[*i] & own) {
            positions[count] = *i;
            chunks[count++] = page->chunks[*i];
        }
    }
    if (count == 0)
        return true;
    if (!disk_reserve_require(replicas->reserve, err)) {
        page->totals.unfetched += count;
        page->totals.under_replicated += count;
        return err->code == ERR_DISK_FULL;
    }
    AUTO_ARENA arena = {0};
    bool all_answered = replica_read_from_any(replicas, page->roster, chunks, count, &arena);
    bool anchored[PULL_CHUNKS];
    /* The node that sent a chunk keeps its own copy, so the fence is a high enough stamp. */
    if (!chunk_store_anchor_some(replicas->chunk_store, chunks, count, page->fence_ts, anchored,
                                 err))
        return false;
    for (size_t i = 0; i < count; i++) {
        page->holders[positions[i]] |= anchored[i] ? own : 0;
        page->totals.pulled_chunks += chunks[i].bytes.ptr != NULL;
        page->totals.pulled_bytes += chunks[i].bytes.len;
        page->totals.unfetched += !anchored[i] && !all_answered;
        page->totals.under_replicated += !anchored[i] && !all_answered;
        if (!anchored[i] && all_answered && !count_if_unrecoverable(page, positions[i], err))
            return false;
    }
    return true;
}

static bool ask_owner(struct repair_page *page, size_t owner, const struct selection *owned,
                      const uint64_t *stamp_ts) {
    bool flags[REPAIR_PAGE_CHUNKS];
    memset(flags, true, sizeof flags);
    AUTO_CALL call = {0};
    struct replicas *replicas = page->replicas;
    uint64_t id = page->roster->members[owner].id;
    struct error ignored;
    bool asked =
        stamp_ts ? chunk_rpc_begin_anchor(replicas, &call, id, owned, flags, *stamp_ts, &ignored)
                 : chunk_rpc_begin_probe(replicas, &call, id, owned, true, &ignored);
    if (!asked || !chunk_rpc_read_flags(&call, owned->count, flags, &ignored))
        return false;
    for (size_t i = 0; i < owned->count; i++)
        page->holders[owned->positions[i]] |= flags[i] ? MEMBER_BIT(owner) : 0;
    return true;
}

static void anchor_on_owner(struct repair_page *page, size_t owner, const struct selection *owned,
                            uint64_t stamp_ts) {
    for (size_t done = 0, failures = 0; done < owned->count && failures < ANCHOR_TRIES;) {
        struct selection some = {.chunks = page->chunks};
        while (some.count < MIN(ANCHOR_CHUNKS, owned->count - done))
            selection_add(&some, owned->positions[done + some.count]);
        if (ask_owner(page, owner, &some, &stamp_ts))
            done += some.count;
        else
            failures++;
    }
}

/* Sets each owner's bit in `holders` for the chunks that it holds. It asks by a probe or, if
 * `stamp_ts` is given, by an anchor. An owner whose call fails counts as holding none of them. */
static void ask_owners(struct repair_page *page, const struct selection *chunks,
                       const uint64_t *stamp_ts) {
    member_mask own = replicas_own_bit(page->replicas, page->roster);
    for (size_t i = 0; i < chunks->count; i++)
        page->holders[chunks->positions[i]] &= own;
    for (size_t owner = 0; owner < page->roster->count; owner++) {
        struct selection owned = {.chunks = page->chunks};
        for (size_t i = 0; i < chunks->count; i++)
            if (page->owners[chunks->positions[i]] & MEMBER_BIT(owner) & ~own)
                selection_add(&owned, chunks->positions[i]);
        if (stamp_ts)
            anchor_on_owner(page, owner, &owned, *stamp_ts);
        else if (owned.count)
            ask_owner(page, owner, &owned, NULL);
    }
}

/* Keeps in the selection only the chunks that every owner holds. Returns how many it removed. */
static size_t keep_fully_replicated(struct repair_page *page, struct selection *chunks) {
    member_mask down = replicas_find_down(page->replicas, page->roster);
    size_t count = chunks->count;
    chunks->count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t position = chunks->positions[i];
        member_mask lacking = page->owners[position] & ~page->holders[position];
        page->totals.awaited += (lacking & ~down) != 0;
        if (page->owners[position] && !lacking)
            selection_add(chunks, position);
    }
    return count - chunks->count;
}

/* Counts the chunks that some owner lacks. Only the first owner that is up checks a chunk, so that
 * the cluster counts it once. */
static void count_under_replicated(struct repair_page *page) {
    member_mask own = replicas_own_bit(page->replicas, page->roster);
    member_mask down = replicas_find_down(page->replicas, page->roster);
    struct selection checked = {.chunks = page->chunks};
    for (size_t i = 0; i < page->count; i++) {
        if (!(page->holders[i] & own))
            continue;
        struct ranking ranking;
        placement_rank(page->roster, &page->chunks[i].sha, &ranking);
        if (ranking_first(&ranking, 1, down) == own)
            selection_add(&checked, i);
    }
    ask_owners(page, &checked, NULL);
    uint64_t awaited_before = page->totals.awaited;
    page->totals.under_replicated += keep_fully_replicated(page, &checked);
    page->totals.short_chunks += page->totals.awaited - awaited_before;
}

bool repair_page_hand_over(struct repair_page *page, struct hand_over *hand_over,
                           struct error *err) {
    struct chunk_store *chunk_store = page->replicas->chunk_store;
    member_mask own = replicas_own_bit(page->replicas, page->roster);
    struct selection *surplus = &hand_over->surplus;
    *hand_over = (struct hand_over){.surplus.chunks = page->chunks, .stamp_ts = page->fence_ts};
    chunk_store_unwatch_all(chunk_store);
    for (size_t i = 0; i < page->count; i++) {
        if (page->owners[i] & own)
            continue;
        struct indexed_chunk row;
        if (!chunk_store_watch(chunk_store, &page->chunks[i].sha, &row, err))
            return false;
        /* A damaged copy counts too: it may be the last, and the fault may pass. */
        if (!row.pack_range.length)
            continue;
        selection_add(surplus, i);
        hand_over->stamp_ts = MAX(hand_over->stamp_ts, row.written_at_ts);
    }
    hand_over->held = surplus->count;
    /* The probe is only an optimisation. It spares the owners a write for chunks that cannot be
     * dropped yet. */
    ask_owners(page, surplus, NULL);
    keep_fully_replicated(page, surplus);
    ask_owners(page, surplus, &hand_over->stamp_ts);
    keep_fully_replicated(page, surplus);
    return true;
}

bool repair_page_drop(struct repair_page *page, const struct hand_over *hand_over,
                      struct error *err) {
    const struct selection *surplus = &hand_over->surplus;
    g_autofree struct sha256 *shas = g_new(struct sha256, surplus->count);
    for (size_t i = 0; i < surplus->count; i++)
        shas[i] = page->chunks[surplus->positions[i]].sha;
    size_t dropped = 0;
    bool succeeded =
        surplus->count == 0 ||
        chunk_store_drop_watched(page->replicas->chunk_store, shas, surplus->count, &dropped, err);
    chunk_store_unwatch_all(page->replicas->chunk_store);
    page->totals.dropped_chunks += dropped;
    page->totals.awaited += surplus->count - dropped;
    return succeeded;
}

bool repair_page_check_owners(struct repair_page *page, struct error *err) {
    count_under_replicated(page);
    struct hand_over hand_over;
    if (!repair_page_hand_over(page, &hand_over, err))
        return false;
    if (!repair_page_is_draining(page))
        return repair_page_drop(page, &hand_over, err);
    /* A draining node keeps its copies, since nothing is waiting for its space. */
    chunk_store_unwatch_all(page->replicas->chunk_store);
    page->totals.unclaimed += hand_over.held - hand_over.surplus.count;
    return true;
}

bool repair_page_count_lacking(const struct repair_page *page, uint64_t *out, struct error *err) {
    g_autofree struct repair_page *count = g_new0(struct repair_page, 1);
    count->replicas = page->replicas;
    count->roster = page->roster;
    count->has_begun = true;
    count->is_last = page->is_last;
    count->reached = page->reached;
    for (*out = repair_page_lacking(page); !count->is_last; *out += repair_page_lacking(count))
        if (!repair_page_read(count, err))
            return false;
    return true;
}
