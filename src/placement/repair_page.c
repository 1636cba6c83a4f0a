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

static void add_to_page(struct survey *survey, member_mask own) {
    size_t i = survey->count++;
    survey->chunks[i] = (struct chunk){.sha = survey->reached};
    survey->owners[i] = placement_owners(survey->roster, &survey->reached);
    bool is_held =
        (survey->owners[i] & own) && blobs_holds(survey->copies->blobs, &survey->reached);
    survey->holders[i] = is_held ? own : 0;
}

bool survey_read_page(struct survey *survey, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice prefix = family_prefix(FAMILY_COUNT);
    struct slice begin =
        survey->has_begun ? key_after(&arena, key_count(&arena, &survey->reached)) : prefix;
    g_autoptr(snapshot_t) snapshot = cluster_peek(survey->copies->cluster);
    g_autoptr(scan_t) scan = scan_open(snapshot, begin, key_prefix_end(&arena, prefix));
    member_mask own = copies_own_bit(survey->copies, survey->roster);
    survey->has_begun = true;
    survey->count = 0;
    survey->pulled_up_to = 0;
    struct slice key;
    struct row row;
    size_t rows = 0;
    for (; rows < SURVEY_PAGE && row_next(scan, &key, &row); rows++) {
        struct cursor name = {.rest = key_scope(FAMILY_COUNT, key)};
        cursor_copy(&name, survey->reached.bytes, sizeof survey->reached.bytes);
        if (!cursor_done(&name))
            return error_set(err, ERR_CORRUPT, "a count's key is damaged");
        if (is_referenced(row))
            add_to_page(survey, own);
    }
    survey->is_last = rows < SURVEY_PAGE;
    return scan_status(scan, err) && rows_read_fence(snapshot, &survey->fence_ts, err);
}

size_t survey_lacking(const struct survey *survey) {
    member_mask own = copies_own_bit(survey->copies, survey->roster);
    size_t lacking = 0;
    for (size_t i = survey->pulled_up_to; i < survey->count; i++)
        lacking += (survey->owners[i] & ~survey->holders[i] & own) != 0;
    return lacking;
}

/* No other node has it. But it may have been deleted, or uploaded here, since the page was read. */
static bool judge_absence(struct survey *survey, size_t position, struct error *err) {
    const struct sha256 *sha = &survey->chunks[position].sha;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct row row;
    if (!cluster_read(survey->copies->cluster, &snapshot, err) ||
        !row_get(snapshot, key_count(&arena, sha), &arena, &row, err))
        return false;
    if (is_referenced(row) && !blobs_holds(survey->copies->blobs, sha))
        survey->totals.unrecoverable++;
    return true;
}

bool survey_pull_some(struct survey *survey, struct error *err) {
    struct copies *copies = survey->copies;
    member_mask own = copies_own_bit(copies, survey->roster);
    struct chunk chunks[PULL_CHUNKS];
    size_t positions[PULL_CHUNKS];
    size_t count = 0;
    for (size_t *i = &survey->pulled_up_to; *i < survey->count && count < PULL_CHUNKS; (*i)++) {
        if (survey->owners[*i] & ~survey->holders[*i] & own) {
            positions[count] = *i;
            chunks[count++] = survey->chunks[*i];
        }
    }
    if (count == 0)
        return true;
    if (!room_require(copies->room, err)) {
        survey->totals.unfetched += count;
        survey->totals.under_replicated += count;
        return err->code == ERR_DISK_FULL;
    }
    AUTO_ARENA arena = {0};
    bool all_answered = fetch_from_any(copies, survey->roster, chunks, count, &arena);
    bool anchored[PULL_CHUNKS];
    /* Its source keeps its own copy, so the fence is stamp enough. */
    if (!blobs_anchor_some(copies->blobs, chunks, count, survey->fence_ts, anchored, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        survey->holders[positions[i]] |= anchored[i] ? own : 0;
        survey->totals.pulled_chunks += chunks[i].bytes.ptr != NULL;
        survey->totals.pulled_bytes += chunks[i].bytes.len;
        survey->totals.unfetched += !anchored[i] && !all_answered;
        survey->totals.under_replicated += !anchored[i] && !all_answered;
        if (!anchored[i] && all_answered && !judge_absence(survey, positions[i], err))
            return false;
    }
    return true;
}

static bool ask_owner(struct survey *survey, size_t owner, const struct selection *owned,
                      const uint64_t *stamp_ts) {
    bool flags[SURVEY_PAGE];
    memset(flags, true, sizeof flags);
    AUTO_CALL call = {0};
    struct copies *copies = survey->copies;
    uint64_t id = survey->roster->members[owner].id;
    struct error ignored;
    bool asked = stamp_ts
                     ? holder_begin_anchor(copies, &call, id, owned, flags, *stamp_ts, &ignored)
                     : holder_begin_probe(copies, &call, id, owned, true, &ignored);
    if (!asked || !holder_read_flags(&call, owned->count, flags, &ignored))
        return false;
    for (size_t i = 0; i < owned->count; i++)
        survey->holders[owned->positions[i]] |= flags[i] ? MEMBER_BIT(owner) : 0;
    return true;
}

static void anchor_on_owner(struct survey *survey, size_t owner, const struct selection *owned,
                            uint64_t stamp_ts) {
    for (size_t done = 0, failures = 0; done < owned->count && failures < ANCHOR_TRIES;) {
        struct selection some = {.chunks = survey->chunks};
        while (some.count < MIN(ANCHOR_CHUNKS, owned->count - done))
            selection_add(&some, owned->positions[done + some.count]);
        if (ask_owner(survey, owner, &some, &stamp_ts))
            done += some.count;
        else
            failures++;
    }
}

/* Sets each owner's bit in `holders` for those of the chunks that it holds, by a probe or, with a
 * stamp, by an anchor. An owner that fails holds none. */
static void ask_owners(struct survey *survey, const struct selection *chunks,
                       const uint64_t *stamp_ts) {
    member_mask own = copies_own_bit(survey->copies, survey->roster);
    for (size_t i = 0; i < chunks->count; i++)
        survey->holders[chunks->positions[i]] &= own;
    for (size_t owner = 0; owner < survey->roster->count; owner++) {
        struct selection owned = {.chunks = survey->chunks};
        for (size_t i = 0; i < chunks->count; i++)
            if (survey->owners[chunks->positions[i]] & MEMBER_BIT(owner) & ~own)
                selection_add(&owned, chunks->positions[i]);
        if (stamp_ts)
            anchor_on_owner(survey, owner, &owned, *stamp_ts);
        else if (owned.count)
            ask_owner(survey, owner, &owned, NULL);
    }
}

/* Keeps in the selection only those that every owner holds. Returns how many it took out. */
static size_t keep_complete(struct survey *survey, struct selection *chunks) {
    member_mask down = copies_find_down(survey->copies, survey->roster);
    size_t count = chunks->count;
    chunks->count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t position = chunks->positions[i];
        member_mask lacking = survey->owners[position] & ~survey->holders[position];
        survey->totals.awaited += (lacking & ~down) != 0;
        if (survey->owners[position] && !lacking)
            selection_add(chunks, position);
    }
    return count - chunks->count;
}

/* The first owner that is up answers for a chunk, so that it is counted once. */
static void audit(struct survey *survey) {
    member_mask own = copies_own_bit(survey->copies, survey->roster);
    member_mask down = copies_find_down(survey->copies, survey->roster);
    struct selection audited = {.chunks = survey->chunks};
    for (size_t i = 0; i < survey->count; i++) {
        if (!(survey->holders[i] & own))
            continue;
        struct ranking ranking;
        placement_rank(survey->roster, &survey->chunks[i].sha, &ranking);
        if (ranking_first(&ranking, 1, down) == own)
            selection_add(&audited, i);
    }
    ask_owners(survey, &audited, NULL);
    survey->totals.under_replicated += keep_complete(survey, &audited);
}

static bool is_draining(const struct survey *survey) {
    const struct member *own =
        roster_find(survey->roster, cluster_node_id(survey->copies->cluster));
    return own && own->state == MEMBER_DRAINING;
}

bool survey_hand_over(struct survey *survey, struct hand_over *hand_over, struct error *err) {
    struct blobs *blobs = survey->copies->blobs;
    member_mask own = copies_own_bit(survey->copies, survey->roster);
    struct selection *surplus = &hand_over->surplus;
    *hand_over = (struct hand_over){.surplus.chunks = survey->chunks, .stamp_ts = survey->fence_ts};
    blobs_unwatch_all(blobs);
    for (size_t i = 0; i < survey->count; i++) {
        if (survey->owners[i] & own)
            continue;
        struct blob blob;
        if (!blobs_watch(blobs, &survey->chunks[i].sha, &blob, err))
            return false;
        /* A damaged copy counts too: it may be the last, and the fault may pass. */
        if (!blob.extent.length)
            continue;
        selection_add(surplus, i);
        hand_over->stamp_ts = MAX(hand_over->stamp_ts, blob.written_at_ts);
    }
    hand_over->held = surplus->count;
    /* The probe only spares the owners a write for what cannot be dropped yet. */
    ask_owners(survey, surplus, NULL);
    keep_complete(survey, surplus);
    ask_owners(survey, surplus, &hand_over->stamp_ts);
    keep_complete(survey, surplus);
    return true;
}

bool survey_drop(struct survey *survey, const struct hand_over *hand_over, struct error *err) {
    const struct selection *surplus = &hand_over->surplus;
    g_autofree struct sha256 *shas = g_new(struct sha256, surplus->count);
    for (size_t i = 0; i < surplus->count; i++)
        shas[i] = survey->chunks[surplus->positions[i]].sha;
    size_t dropped = 0;
    bool succeeded = surplus->count == 0 ||
                     blobs_drop_watched(survey->copies->blobs, shas, surplus->count, &dropped, err);
    blobs_unwatch_all(survey->copies->blobs);
    survey->totals.dropped_chunks += dropped;
    survey->totals.awaited += surplus->count - dropped;
    return succeeded;
}

bool survey_check_owners(struct survey *survey, struct error *err) {
    audit(survey);
    struct hand_over hand_over;
    if (!survey_hand_over(survey, &hand_over, err))
        return false;
    if (!is_draining(survey))
        return survey_drop(survey, &hand_over, err);
    /* A node on its way out keeps what it has: nobody waits for its space. */
    blobs_unwatch_all(survey->copies->blobs);
    survey->totals.unclaimed += hand_over.held - hand_over.surplus.count;
    return true;
}

bool survey_count_lacking(const struct survey *survey, uint64_t *out, struct error *err) {
    g_autofree struct survey *count = g_new0(struct survey, 1);
    count->copies = survey->copies;
    count->roster = survey->roster;
    count->has_begun = true;
    count->is_last = survey->is_last;
    count->reached = survey->reached;
    for (*out = survey_lacking(survey); !count->is_last; *out += survey_lacking(count))
        if (!survey_read_page(count, err))
            return false;
    return true;
}
