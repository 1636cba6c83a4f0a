#include "src/placement/chunks/replica_write.h"

#include "src/placement/chunks/chunk_rpc.h"
#include "src/placement/chunks/landing.h"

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
    struct chunk *chunks; /* Without duplicates. */
    size_t count;
    struct ranking *rankings;
    member_mask *holders;
    bool *is_known; /* The chunk has a count record, so its owners should hold it. */

    member_mask own;
    member_mask failed;
    /* The members called in an earlier round. They get all the bytes in a later round, since they
     * may have lacked a known chunk. */
    member_mask called_before;
    bool lacks_drives; /* This node made fewer copies than it should. */
    struct error failure;
    struct delivery *deliveries[MEMBERS_MAX];
};

static void list_chunks(struct replica_write *write, const struct chunk *chunks, size_t count) {
    write->chunks = arena_new(&write->arena, struct chunk, count);
    write->rankings = arena_new(&write->arena, struct ranking, count);
    write->holders = arena_new(&write->arena, member_mask, count);
    for (size_t i = 0; i < count; i++) {
        if (chunk_first_position(chunks, i) < i)
            continue;
        placement_rank(write->roster, &chunks[i].sha, &write->rankings[write->count]);
        write->chunks[write->count++] = chunks[i];
    }
}

/* Sets is_known. A wrong guess costs only time, so an old snapshot will do, and an error counts as
 * an unknown chunk. */
static void guess_known(struct replica_write *write) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(write->replicas->cluster);
    write->is_known = arena_new(&write->arena, bool, write->count);
    for (size_t i = 0; i < write->count; i++) {
        if (write->chunks[i].is_written_anew)
            continue;
        struct slice key = key_count(&write->arena, &write->chunks[i].sha);
        struct row row;
        struct error ignored;
        write->is_known[i] = row_get(snapshot, key, &write->arena, &row, &ignored) && row.value.ptr;
    }
}

/* Returns the members that have something to anchor. */
static member_mask plan_round(struct replica_write *write) {
    member_mask busy = 0;
    for (size_t i = 0; i < write->count; i++) {
        member_mask lacking =
            ranking_first(&write->rankings[i], write->roster->copies, write->failed) &
            ~write->holders[i];
        FOR_EACH_MEMBER(position, lacking) {
            struct delivery **delivery = &write->deliveries[position];
            if (!(busy & MEMBER_BIT(position))) {
                *delivery = arena_new(&write->arena, struct delivery, 1);
                (*delivery)->selection.chunks = write->chunks;
            }
            busy |= MEMBER_BIT(position);
            selection_add(&(*delivery)->selection, i);
        }
    }
    return busy;
}

static bool can_reach_quorum(const struct replica_write *write, member_mask left_out) {
    member_mask usable = ranking_first(&write->rankings[0], MEMBERS_MAX, write->failed | left_out);
    return member_count(usable) >= placement_quorum(write->roster);
}

/* Returns the stalled members, which the write can skip. Returns none if the quorum needs them,
 * since a slow write is better than a failed one. */
static member_mask find_skippable(const struct replica_write *write) {
    member_mask stalled = replicas_find_stalled(write->replicas, write->roster);
    return can_reach_quorum(write, stalled) ? stalled : 0;
}

static bool await_answer(struct replica_write *write, size_t position, struct error *err) {
    struct call *call = &write->deliveries[position]->call;
    for (int waited_ms = 0; !call_await(call, STALL_POLL_MS); waited_ms += STALL_POLL_MS)
        if (waited_ms >= CALL_PATIENCE_MS || find_skippable(write) & MEMBER_BIT(position))
            return error_set(err, ERR_NO_QUORUM, "node " ID_FORMAT " is too slow", call->id);
    return true;
}

static bool end_call(struct replica_write *write, size_t position, struct error *err) {
    struct delivery *delivery = write->deliveries[position];
    bool answered =
        await_answer(write, position, err) &&
        chunk_rpc_read_flags(&delivery->call, delivery->selection.count, delivery->flags, err);
    call_end(&delivery->call);
    return answered;
}

static bool begin_anchor(struct replica_write *write, size_t position, struct error *err) {
    struct delivery *delivery = write->deliveries[position];
    for (size_t i = 0; i < delivery->selection.count; i++)
        delivery->flags[i] = !(write->called_before & MEMBER_BIT(position)) &&
                             write->is_known[delivery->selection.positions[i]];
    return chunk_rpc_begin_anchor(write->replicas, &delivery->call,
                                  write->roster->members[position].id, &delivery->selection,
                                  delivery->flags, write->anchor_ts, err);
}

static bool anchor_here(struct replica_write *write, size_t position, struct error *err) {
    struct delivery *delivery = write->deliveries[position];
    size_t count = delivery->selection.count;
    struct chunk *chunks = arena_new(&write->arena, struct chunk, count);
    for (size_t i = 0; i < count; i++)
        chunks[i] = write->chunks[delivery->selection.positions[i]];
    return disk_reserve_require(write->replicas->reserve, err) &&
           landing_anchor(write->replicas, chunks, count, write->anchor_ts, delivery->flags,
                          &write->lacks_drives, err);
}

static bool note_anchors(struct replica_write *write, size_t position, struct error *err) {
    const struct delivery *delivery = write->deliveries[position];
    for (size_t i = 0; i < delivery->selection.count; i++) {
        if (delivery->flags[i])
            write->holders[delivery->selection.positions[i]] |= MEMBER_BIT(position);
        else if (write->called_before & MEMBER_BIT(position))
            return error_set(err, ERR_INTERNAL, "a node did not anchor the bytes that it got");
    }
    return true;
}

typedef bool step_fn(struct replica_write *write, size_t position, struct error *err);

static void run_step(struct replica_write *write, step_fn *step, member_mask members) {
    FOR_EACH_MEMBER(position, members & ~write->failed) {
        if (!step(write, position, &write->failure))
            write->failed |= MEMBER_BIT(position);
    }
}

static void run_round(struct replica_write *write, member_mask busy) {
    member_mask remote = busy & ~write->own;
    run_step(write, begin_anchor, remote);
    run_step(write, anchor_here, busy & write->own);
    run_step(write, end_call, remote);
    run_step(write, note_anchors, busy);
    write->called_before |= busy;
}

static bool build_result(const struct replica_write *write, struct anchor_result *out,
                         struct error *err) {
    member_mask all_holders = 0;
    out->is_degraded = write->lacks_drives;
    for (size_t i = 0; i < write->count; i++) {
        if (member_count(write->holders[i]) < placement_quorum(write->roster))
            return error_set(err,
                             write->failure.code == ERR_DISK_FULL ? ERR_DISK_FULL : ERR_NO_QUORUM,
                             "too few nodes took a chunk: %s", write->failure.cause);
        member_mask owners = ranking_first(&write->rankings[i], write->roster->copies, 0);
        out->is_degraded |= (owners & ~write->holders[i]) != 0;
        all_holders |= write->holders[i];
    }
    FOR_EACH_MEMBER(position, all_holders) {
        if (out->holder_count < RUN_HOLDERS_MAX)
            out->holders[out->holder_count++] = write->roster->members[position].id;
    }
    return true;
}

bool replica_write_anchor(struct replicas *replicas, const struct chunk *chunks, size_t count,
                          struct anchor_result *result, struct error *err) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    *result = (struct anchor_result){cluster_now(replicas->cluster),
                                     .roster_version = roster->versionstamp};
    if (count == 0)
        return true;
    member_mask own = replicas_own_bit(replicas, roster);
    if (roster->count == 1 && own) {
        result->holders[result->holder_count++] = roster->members[0].id;
        bool anchored[ANCHOR_CHUNKS_MAX];
        return landing_anchor(replicas, chunks, count, result->anchor_ts, anchored,
                              &result->is_degraded, err);
    }
    struct replica_write write = {
        .replicas = replicas,
        .roster = roster,
        .anchor_ts = result->anchor_ts,
        .own = own,
        .failed = replicas_find_down(replicas, roster),
        .failure = {.code = ERR_NO_QUORUM, .cause = "the others are down"},
    };
    list_chunks(&write, chunks, count);
    guess_known(&write);
    write.failed |= find_skippable(&write);
    for (member_mask busy; can_reach_quorum(&write, 0) && (busy = plan_round(&write));)
        run_round(&write, busy);
    bool succeeded = build_result(&write, result, err);
    arena_release(&write.arena);
    return succeeded;
}

void replica_write_finish(struct replicas *replicas, const struct anchor_result *result) {
    if (result->is_degraded)
        replicas_note_degraded_write(replicas);
}
