#include "src/placement/repair/extent_repair.h"

#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/placement/extents/extent_rpc.h"
#include "src/placement/extents/extent_write.h"

enum {
    ANCHOR_TRIES = 4
};

struct holder_change {
    struct repair_page *page;
    struct extent_label label;
    bool is_added;
};

/* Holders that have left the roster are dropped on the way. */
static bool decide_holders(struct decision *decision, void *context, struct error *err) {
    const struct holder_change *change = context;
    const struct roster *roster = change->page->roster;
    struct slice key = key_by_id(decision->arena, FAMILY_EXTENT, change->label.id);
    struct row row;
    struct extent_record record;
    if (!decision_read(decision, key, &row, err))
        return false;
    if (!row.value.ptr)
        return true;
    if (!extent_record_decode(row.value, &record, err) ||
        !extent_require_anchor(decision, change->label.written_at_ts, roster, err))
        return false;
    member_mask own = replicas_own_bit(change->page->replicas, roster);
    member_mask holders = extent_holders(roster, &record);
    holders = change->is_added ? holders | own : holders & ~own;
    if (member_count(holders) > EXTENT_HOLDERS_MAX ||
        (!change->is_added && (extent_owners(roster, change->label.id) & ~holders)))
        return error_set(err, ERR_UNAVAILABLE, "the holders of an extent are still changing");
    record.holder_count = 0;
    FOR_EACH_MEMBER(position, holders) {
        record.holders[record.holder_count++] = roster->members[position].id;
    }
    txn_set(decision->txn, key, extent_record_encode(decision->arena, &record));
    return true;
}

static bool read_body(struct replicas *replicas, uint64_t node_id, const struct extent_row *extent,
                      char *out, struct error *err) {
    if (node_id != cluster_node_id(replicas->cluster))
        return extent_rpc_read(replicas, node_id, extent->id, 0, out, extent->record.size, err);
    AUTO_FD fd = -1;
    if (!extent_file_open(replicas->extents, extent->id, &fd, err))
        return false;
    extent_file_read(fd, 0, out, extent->record.size);
    return true;
}

struct search {
    bool all_answered;
    bool has_damaged_copy;
};

/* Every member is asked, and this node too: a node that has come back under a new id has files that
 * no row names. */
static bool fetch_body(struct repair_page *page, const struct extent_row *extent, char *out,
                       struct search *search) {
    const struct roster *roster = page->roster;
    search->all_answered = true;
    for (size_t turn = 0, first = g_random_int(); turn < roster->count; turn++) {
        const struct member *member = &roster->members[(first + turn) % roster->count];
        struct error failure;
        if (!read_body(page->replicas, member->id, extent, out, &failure))
            search->all_answered &= failure.code == ERR_CORRUPT ||
                                    member->state == MEMBER_JOINING ||
                                    member->state == MEMBER_LEAVING;
        else if (crc_32c(0, slice_at(out, extent->record.size)) == extent->record.crc)
            return true;
        else
            search->has_damaged_copy = true;
    }
    return false;
}

static bool anchor_and_enter(struct repair_page *page, const struct extent_row *extent,
                             struct slice body, struct error *err) {
    struct replicas *replicas = page->replicas;
    struct holder_change change = {
        page, {extent->id, .generation = extent->record.generation}, true};
    bool is_held = false;
    for (int tries = 0; tries < ANCHOR_TRIES; tries++) {
        change.label.written_at_ts = cluster_now(replicas->cluster);
        if (!extent_anchor_here(replicas, &change.label, is_held ? NO_SLICE : body, &is_held, err))
            return false;
        if (!is_held)
            continue;
        if (cluster_transact(replicas->cluster, decide_holders, &change, err))
            return true;
        if (err->code != ERR_STALE_ANCHOR)
            return false;
    }
    return error_set(err, ERR_UNAVAILABLE, "the fence or the roster keeps moving");
}

static uint64_t count_chunks(const struct repair_page *page, const struct extent_row *extent) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(page->replicas->cluster);
    return extent_row_count_chunks(snapshot, extent);
}

/* An extent that no node has may just have been replaced. */
static bool note_if_lost(struct repair_page *page, uint64_t id, bool has_damaged_copy,
                         struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct extent_row now;
    if (!cluster_read(page->replicas->cluster, &snapshot, err) ||
        !extent_row_get(snapshot, id, &arena, &now, err))
        return false;
    if (now.id)
        g_array_append_val(page->lost_extents, id);
    if (now.id && has_damaged_copy)
        extent_store_request_heal(page->replicas->extents, id);
    return true;
}

static bool pull(struct repair_page *page, const struct extent_row *extent, struct error *err) {
    struct slice body = slice_at(NULL, extent->record.size);
    g_autofree char *buffer = g_malloc(body.len + 1);
    body.ptr = buffer;
    struct search search = {0};
    uint64_t chunks = count_chunks(page, extent);
    if (disk_reserve_require(page->replicas->reserve, err) &&
        fetch_body(page, extent, buffer, &search)) {
        if (!anchor_and_enter(page, extent, body, err))
            return false;
        page->totals.pulled_chunks += chunks;
        page->totals.pulled_bytes += body.len;
        return true;
    }
    if (search.all_answered)
        return note_if_lost(page, extent->id, search.has_damaged_copy, err);
    page->totals.unfetched += chunks;
    page->totals.under_replicated += chunks;
    return true;
}

/* Returns those of the members that the row does not name, or that lack an intact copy. */
static member_mask find_lacking(struct repair_page *page, const struct extent_row *extent,
                                member_mask members, bool must_read) {
    member_mask lacking = members & ~extent_holders(page->roster, &extent->record);
    FOR_EACH_MEMBER(position, members) {
        if (!extent_rpc_probe(page->replicas, page->roster->members[position].id, extent->id,
                              &extent->record, must_read && !lacking))
            lacking |= MEMBER_BIT(position);
    }
    page->totals.awaited += (lacking & ~replicas_find_down(page->replicas, page->roster)) != 0;
    return lacking;
}

/* Only the first owner that is up counts an extent's chunks, so that the cluster counts them
 * once. */
static void count_under_replicated(struct repair_page *page, const struct extent_row *extent) {
    member_mask own = replicas_own_bit(page->replicas, page->roster);
    struct ranking ranking;
    extent_rank(page->roster, extent->id, &ranking);
    if (ranking_first(&ranking, 1, replicas_find_down(page->replicas, page->roster)) == own &&
        find_lacking(page, extent, extent_owners(page->roster, extent->id) & ~own, false))
        page->totals.under_replicated += count_chunks(page, extent);
}

static bool hand_over(struct repair_page *page, const struct extent_row *extent, bool is_holder,
                      struct error *err) {
    member_mask owners = extent_owners(page->roster, extent->id);
    bool is_claimed = owners && !find_lacking(page, extent, owners, true);
    /* A draining node keeps its copies, since nothing is waiting for its space. */
    if (repair_page_is_draining(page)) {
        page->totals.unclaimed += !is_claimed;
        return true;
    }
    if (!is_claimed || !is_holder)
        return true;
    /* Leaving a row anchors nothing, so no fence can refuse it. */
    struct holder_change change = {page, .label = {extent->id, .written_at_ts = UINT64_MAX}};
    page->totals.dropped_chunks += count_chunks(page, extent);
    return cluster_transact(page->replicas->cluster, decide_holders, &change, err);
}

bool extent_repair(struct repair_page *page, const struct extent_row *extent, struct error *err) {
    struct extent_store *store = page->replicas->extents;
    member_mask own = replicas_own_bit(page->replicas, page->roster);
    bool is_holder = extent_holders(page->roster, &extent->record) & own;
    if (!(extent_owners(page->roster, extent->id) & own))
        return (!is_holder && !extent_file_size(store, extent->id)) ||
               hand_over(page, extent, is_holder, err);
    if (!is_holder || !stack_damage_is_unknown(store, extent->id, &extent->record))
        return pull(page, extent, err);
    count_under_replicated(page, extent);
    return true;
}

bool extent_repair_count_strays(struct repair_page *page, struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!repair_page_is_draining(page))
        return true;
    if (!extent_files_list(page->replicas->extents, &ids, err))
        return false;
    g_autoptr(snapshot_t) snapshot = cluster_peek(page->replicas->cluster);
    for (size_t i = 0; i < ids->len; i++) {
        AUTO_ARENA arena = {0};
        struct extent_row extent;
        if (!extent_row_get(snapshot, g_array_index(ids, uint64_t, i), &arena, &extent, err))
            return false;
        page->totals.unclaimed += !extent.id;
    }
    return true;
}
