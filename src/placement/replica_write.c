#include "src/placement/replica_write.h"

#include "src/placement/chunk_rpc.h"

enum {
    STALL_POLL_MS = 100
};

/* What one member is to anchor in one round. */
struct delivery {
    struct selection selection;
    struct call call;
    bool flags[ANCHOR_CHUNKS_MAX];
};

struct spread {
    struct copies *copies;
    const struct roster *roster;
    uint64_t anchor_ts;
    struct arena arena;
    struct chunk *chunks; /* Each once. */
    size_t count;
    struct ranking *rankings;
    member_mask *holders;
    bool *is_known; /* It has a count record, so its owners should hold it. */

    member_mask own;
    member_mask failed;
    member_mask served; /* These get all the bytes next time: they lacked a known chunk. */
    struct error failure;
    struct delivery *deliveries[MEMBERS_MAX];
};

static void list_chunks(struct spread *spread, const struct chunk *chunks, size_t count) {
    spread->chunks = arena_new(&spread->arena, struct chunk, count);
    spread->rankings = arena_new(&spread->arena, struct ranking, count);
    spread->holders = arena_new(&spread->arena, member_mask, count);
    for (size_t i = 0; i < count; i++) {
        if (chunk_first_position(chunks, i) < i)
            continue;
        placement_rank(spread->roster, &chunks[i].sha, &spread->rankings[spread->count]);
        spread->chunks[spread->count++] = chunks[i];
    }
}

/* A wrong guess costs only time, so an old snapshot will do, and an error counts as no. */
static void guess_known(struct spread *spread) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(spread->copies->cluster);
    spread->is_known = arena_new(&spread->arena, bool, spread->count);
    for (size_t i = 0; i < spread->count; i++) {
        if (spread->chunks[i].is_written_anew)
            continue;
        struct slice key = key_count(&spread->arena, &spread->chunks[i].sha);
        struct row row;
        struct error ignored;
        spread->is_known[i] =
            row_get(snapshot, key, &spread->arena, &row, &ignored) && row.value.ptr;
    }
}

/* Returns the members that have something to anchor. */
static member_mask plan_round(struct spread *spread) {
    member_mask busy = 0;
    for (size_t i = 0; i < spread->count; i++) {
        member_mask lacking =
            ranking_first(&spread->rankings[i], spread->roster->copies, spread->failed) &
            ~spread->holders[i];
        FOR_EACH_MEMBER(position, lacking) {
            struct delivery **delivery = &spread->deliveries[position];
            if (!(busy & MEMBER_BIT(position))) {
                *delivery = arena_new(&spread->arena, struct delivery, 1);
                (*delivery)->selection.chunks = spread->chunks;
            }
            busy |= MEMBER_BIT(position);
            selection_add(&(*delivery)->selection, i);
        }
    }
    return busy;
}

static bool can_reach_quorum(const struct spread *spread, member_mask left_out) {
    member_mask usable =
        ranking_first(&spread->rankings[0], MEMBERS_MAX, spread->failed | left_out);
    return member_count(usable) >= placement_quorum(spread->roster);
}

/* The stalled members, unless the write needs them: then slow is better than failed. */
static member_mask find_dispensable(const struct spread *spread) {
    member_mask stalled = copies_find_stalled(spread->copies, spread->roster);
    return can_reach_quorum(spread, stalled) ? stalled : 0;
}

static bool await_answer(struct spread *spread, size_t position, struct error *err) {
    struct call *call = &spread->deliveries[position]->call;
    for (int waited_ms = 0; !call_await(call, STALL_POLL_MS); waited_ms += STALL_POLL_MS)
        if (waited_ms >= CALL_PATIENCE_MS || find_dispensable(spread) & MEMBER_BIT(position))
            return error_set(err, ERR_NO_QUORUM, "node " ID_FORMAT " is too slow", call->id);
    return true;
}

static bool end_call(struct spread *spread, size_t position, struct error *err) {
    struct delivery *delivery = spread->deliveries[position];
    bool answered =
        await_answer(spread, position, err) &&
        holder_read_flags(&delivery->call, delivery->selection.count, delivery->flags, err);
    call_end(&delivery->call);
    return answered;
}

static bool begin_anchor(struct spread *spread, size_t position, struct error *err) {
    struct delivery *delivery = spread->deliveries[position];
    for (size_t i = 0; i < delivery->selection.count; i++)
        delivery->flags[i] = !(spread->served & MEMBER_BIT(position)) &&
                             spread->is_known[delivery->selection.positions[i]];
    return holder_begin_anchor(spread->copies, &delivery->call,
                               spread->roster->members[position].id, &delivery->selection,
                               delivery->flags, spread->anchor_ts, err);
}

static bool anchor_here(struct spread *spread, size_t position, struct error *err) {
    struct delivery *delivery = spread->deliveries[position];
    size_t count = delivery->selection.count;
    struct chunk *chunks = arena_new(&spread->arena, struct chunk, count);
    for (size_t i = 0; i < count; i++)
        chunks[i] = spread->chunks[delivery->selection.positions[i]];
    return room_require(spread->copies->room, err) &&
           blobs_anchor_some(spread->copies->blobs, chunks, count, spread->anchor_ts,
                             delivery->flags, err);
}

static bool note_anchors(struct spread *spread, size_t position, struct error *err) {
    const struct delivery *delivery = spread->deliveries[position];
    for (size_t i = 0; i < delivery->selection.count; i++) {
        if (delivery->flags[i])
            spread->holders[delivery->selection.positions[i]] |= MEMBER_BIT(position);
        else if (spread->served & MEMBER_BIT(position))
            return error_set(err, ERR_INTERNAL, "a node did not anchor the bytes that it got");
    }
    return true;
}

typedef bool step_fn(struct spread *spread, size_t position, struct error *err);

static void run_step(struct spread *spread, step_fn *step, member_mask members) {
    FOR_EACH_MEMBER(position, members & ~spread->failed) {
        if (!step(spread, position, &spread->failure))
            spread->failed |= MEMBER_BIT(position);
    }
}

static void run_round(struct spread *spread, member_mask busy) {
    member_mask remote = busy & ~spread->own;
    run_step(spread, begin_anchor, remote);
    run_step(spread, anchor_here, busy & spread->own);
    run_step(spread, end_call, remote);
    run_step(spread, note_anchors, busy);
    spread->served |= busy;
}

static bool sum_up(const struct spread *spread, struct anchorage *out, struct error *err) {
    member_mask all_holders = 0;
    for (size_t i = 0; i < spread->count; i++) {
        if (member_count(spread->holders[i]) < placement_quorum(spread->roster))
            return error_set(err,
                             spread->failure.code == ERR_DISK_FULL ? ERR_DISK_FULL : ERR_NO_QUORUM,
                             "too few nodes took a chunk: %s", spread->failure.cause);
        member_mask owners = ranking_first(&spread->rankings[i], spread->roster->copies, 0);
        out->is_degraded |= (owners & ~spread->holders[i]) != 0;
        all_holders |= spread->holders[i];
    }
    FOR_EACH_MEMBER(position, all_holders) {
        if (out->holder_count < RUN_HOLDERS_MAX)
            out->holders[out->holder_count++] = spread->roster->members[position].id;
    }
    return true;
}

bool spread_anchor(struct copies *copies, const struct chunk *chunks, size_t count,
                   struct anchorage *anchorage, struct error *err) {
    AUTO_ROSTER roster = cluster_roster(copies->cluster);
    *anchorage = (struct anchorage){cluster_now(copies->cluster), .roster_stamp = roster->stamp};
    if (count == 0)
        return true;
    member_mask own = copies_own_bit(copies, roster);
    if (roster->count == 1 && own) {
        anchorage->holders[anchorage->holder_count++] = roster->members[0].id;
        return blobs_anchor(copies->blobs, chunks, count, anchorage->anchor_ts, err);
    }
    struct spread spread = {
        .copies = copies,
        .roster = roster,
        .anchor_ts = anchorage->anchor_ts,
        .own = own,
        .failed = copies_find_down(copies, roster),
        .failure = {.code = ERR_NO_QUORUM, .cause = "the others are down"},
    };
    list_chunks(&spread, chunks, count);
    guess_known(&spread);
    spread.failed |= find_dispensable(&spread);
    for (member_mask busy; can_reach_quorum(&spread, 0) && (busy = plan_round(&spread));)
        run_round(&spread, busy);
    bool succeeded = sum_up(&spread, anchorage, err);
    arena_release(&spread.arena);
    return succeeded;
}

void spread_finish(struct copies *copies, const struct anchorage *anchorage) {
    if (anchorage->is_degraded)
        peers_set_gauge(cluster_peers(copies->cluster), GAUGE_DEGRADED_WRITES,
                        ++copies->degraded_writes);
}
