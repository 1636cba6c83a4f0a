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

struct replica_write {
    struct replicas *replicas;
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

static void list_chunks(struct replica_write *replica_write, const struct chunk *chunks,
                        size_t count) {
    replica_write->chunks = arena_new(&replica_write->arena, struct chunk, count);
    replica_write->rankings = arena_new(&replica_write->arena, struct ranking, count);
    replica_write->holders = arena_new(&replica_write->arena, member_mask, count);
    for (size_t i = 0; i < count; i++) {
        if (chunk_first_position(chunks, i) < i)
            continue;
        placement_rank(replica_write->roster, &chunks[i].sha,
                       &replica_write->rankings[replica_write->count]);
        replica_write->chunks[replica_write->count++] = chunks[i];
    }
}

/* A wrong guess costs only time, so an old snapshot will do, and an error counts as no. */
static void guess_known(struct replica_write *replica_write) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(replica_write->replicas->cluster);
    replica_write->is_known = arena_new(&replica_write->arena, bool, replica_write->count);
    for (size_t i = 0; i < replica_write->count; i++) {
        if (replica_write->chunks[i].is_written_anew)
            continue;
        struct slice key = key_count(&replica_write->arena, &replica_write->chunks[i].sha);
        struct row row;
        struct error ignored;
        replica_write->is_known[i] =
            row_get(snapshot, key, &replica_write->arena, &row, &ignored) && row.value.ptr;
    }
}

/* Returns the members that have something to anchor. */
static member_mask plan_round(struct replica_write *replica_write) {
    member_mask busy = 0;
    for (size_t i = 0; i < replica_write->count; i++) {
        member_mask lacking = ranking_first(&replica_write->rankings[i],
                                            replica_write->roster->copies, replica_write->failed) &
                              ~replica_write->holders[i];
        FOR_EACH_MEMBER(position, lacking) {
            struct delivery **delivery = &replica_write->deliveries[position];
            if (!(busy & MEMBER_BIT(position))) {
                *delivery = arena_new(&replica_write->arena, struct delivery, 1);
                (*delivery)->selection.chunks = replica_write->chunks;
            }
            busy |= MEMBER_BIT(position);
            selection_add(&(*delivery)->selection, i);
        }
    }
    return busy;
}

static bool can_reach_quorum(const struct replica_write *replica_write, member_mask left_out) {
    member_mask usable =
        ranking_first(&replica_write->rankings[0], MEMBERS_MAX, replica_write->failed | left_out);
    return member_count(usable) >= placement_quorum(replica_write->roster);
}

/* The stalled members, unless the write needs them: then slow is better than failed. */
static member_mask find_dispensable(const struct replica_write *replica_write) {
    member_mask stalled = replicas_find_stalled(replica_write->replicas, replica_write->roster);
    return can_reach_quorum(replica_write, stalled) ? stalled : 0;
}

static bool await_answer(struct replica_write *replica_write, size_t position, struct error *err) {
    struct call *call = &replica_write->deliveries[position]->call;
    for (int waited_ms = 0; !call_await(call, STALL_POLL_MS); waited_ms += STALL_POLL_MS)
        if (waited_ms >= CALL_PATIENCE_MS || find_dispensable(replica_write) & MEMBER_BIT(position))
            return error_set(err, ERR_NO_QUORUM, "node " ID_FORMAT " is too slow", call->id);
    return true;
}

static bool end_call(struct replica_write *replica_write, size_t position, struct error *err) {
    struct delivery *delivery = replica_write->deliveries[position];
    bool answered =
        await_answer(replica_write, position, err) &&
        chunk_rpc_read_flags(&delivery->call, delivery->selection.count, delivery->flags, err);
    call_end(&delivery->call);
    return answered;
}

static bool begin_anchor(struct replica_write *replica_write, size_t position, struct error *err) {
    struct delivery *delivery = replica_write->deliveries[position];
    for (size_t i = 0; i < delivery->selection.count; i++)
        delivery->flags[i] = !(replica_write->served & MEMBER_BIT(position)) &&
                             replica_write->is_known[delivery->selection.positions[i]];
    return chunk_rpc_begin_anchor(replica_write->replicas, &delivery->call,
                                  replica_write->roster->members[position].id, &delivery->selection,
                                  delivery->flags, replica_write->anchor_ts, err);
}

static bool anchor_here(struct replica_write *replica_write, size_t position, struct error *err) {
    struct delivery *delivery = replica_write->deliveries[position];
    size_t count = delivery->selection.count;
    struct chunk *chunks = arena_new(&replica_write->arena, struct chunk, count);
    for (size_t i = 0; i < count; i++)
        chunks[i] = replica_write->chunks[delivery->selection.positions[i]];
    return disk_reserve_require(replica_write->replicas->reserve, err) &&
           chunk_store_anchor_some(replica_write->replicas->chunk_store, chunks, count,
                                   replica_write->anchor_ts, delivery->flags, err);
}

static bool note_anchors(struct replica_write *replica_write, size_t position, struct error *err) {
    const struct delivery *delivery = replica_write->deliveries[position];
    for (size_t i = 0; i < delivery->selection.count; i++) {
        if (delivery->flags[i])
            replica_write->holders[delivery->selection.positions[i]] |= MEMBER_BIT(position);
        else if (replica_write->served & MEMBER_BIT(position))
            return error_set(err, ERR_INTERNAL, "a node did not anchor the bytes that it got");
    }
    return true;
}

typedef bool step_fn(struct replica_write *replica_write, size_t position, struct error *err);

static void run_step(struct replica_write *replica_write, step_fn *step, member_mask members) {
    FOR_EACH_MEMBER(position, members & ~replica_write->failed) {
        if (!step(replica_write, position, &replica_write->failure))
            replica_write->failed |= MEMBER_BIT(position);
    }
}

static void run_round(struct replica_write *replica_write, member_mask busy) {
    member_mask remote = busy & ~replica_write->own;
    run_step(replica_write, begin_anchor, remote);
    run_step(replica_write, anchor_here, busy & replica_write->own);
    run_step(replica_write, end_call, remote);
    run_step(replica_write, note_anchors, busy);
    replica_write->served |= busy;
}

static bool sum_up(const struct replica_write *replica_write, struct anchor_result *out,
                   struct error *err) {
    member_mask all_holders = 0;
    for (size_t i = 0; i < replica_write->count; i++) {
        if (member_count(replica_write->holders[i]) < placement_quorum(replica_write->roster))
            return error_set(
                err, replica_write->failure.code == ERR_DISK_FULL ? ERR_DISK_FULL : ERR_NO_QUORUM,
                "too few nodes took a chunk: %s", replica_write->failure.cause);
        member_mask owners =
            ranking_first(&replica_write->rankings[i], replica_write->roster->copies, 0);
        out->is_degraded |= (owners & ~replica_write->holders[i]) != 0;
        all_holders |= replica_write->holders[i];
    }
    FOR_EACH_MEMBER(position, all_holders) {
        if (out->holder_count < RUN_HOLDERS_MAX)
            out->holders[out->holder_count++] = replica_write->roster->members[position].id;
    }
    return true;
}

bool replica_write_anchor(struct replicas *replicas, const struct chunk *chunks, size_t count,
                          struct anchor_result *anchor_result, struct error *err) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    *anchor_result = (struct anchor_result){cluster_now(replicas->cluster),
                                            .roster_version = roster->versionstamp};
    if (count == 0)
        return true;
    member_mask own = replicas_own_bit(replicas, roster);
    if (roster->count == 1 && own) {
        anchor_result->holders[anchor_result->holder_count++] = roster->members[0].id;
        return chunk_store_anchor(replicas->chunk_store, chunks, count, anchor_result->anchor_ts,
                                  err);
    }
    struct replica_write replica_write = {
        .replicas = replicas,
        .roster = roster,
        .anchor_ts = anchor_result->anchor_ts,
        .own = own,
        .failed = replicas_find_down(replicas, roster),
        .failure = {.code = ERR_NO_QUORUM, .cause = "the others are down"},
    };
    list_chunks(&replica_write, chunks, count);
    guess_known(&replica_write);
    replica_write.failed |= find_dispensable(&replica_write);
    for (member_mask busy;
         can_reach_quorum(&replica_write, 0) && (busy = plan_round(&replica_write));)
        run_round(&replica_write, busy);
    bool succeeded = sum_up(&replica_write, anchor_result, err);
    arena_release(&replica_write.arena);
    return succeeded;
}

void replica_write_finish(struct replicas *replicas, const struct anchor_result *anchor_result) {
    if (anchor_result->is_degraded)
        peers_set_gauge(cluster_peers(replicas->cluster), GAUGE_DEGRADED_WRITES,
                        ++replicas->degraded_writes);
}
