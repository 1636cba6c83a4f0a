#include "raft/state/apply.h"

#include <inttypes.h>
#include <stdlib.h>

#include "keys/records/hold_record.h"
#include "keys/schema/feed.h"
#include "keys/txn/refcount.h"
#include "raft/state/chunk_homes.h"
#include "src/base/hash/crc.h"
#include "src/base/log.h"

struct txn_run {
    struct overlay *overlay;
    struct arena *arena;
    struct outcome outcome;
    GArray *chunk_ops; /* Of struct op; NULL while there are none. */
    uint64_t last_position;
};

static void put_value(struct txn_run *run, struct slice key, struct slice value) {
    overlay_put(run->overlay, key, (struct row){value, run->outcome.versionstamp});
}

static void delete_row(struct txn_run *run, struct slice key) {
    overlay_delete(run->overlay, key, 0);
}

static enum verdict run_checks(struct txn_run *run, struct slice txn) {
    struct cursor cursor = {.rest = txn};
    struct op op;
    while (txn_next_op(&cursor, &op)) {
        if (op.kind == OP_CHECK && overlay_get(run->overlay, op.key).versionstamp != op.number) {
            run->outcome.conflict = crc_32c(0, op.key);
            return TXN_CHECK_FAILED;
        }
    }
    if (cursor.failed)
        log_fatal("the log holds a transaction that is damaged or of a newer format");
    return TXN_COMMITTED;
}

static uint64_t combine_field(enum op_kind kind, uint64_t stored, uint64_t operand) {
    return kind == OP_SUM ? stored + operand : MAX(stored, operand);
}

static enum verdict combine(struct txn_run *run, enum op_kind kind, struct slice key,
                            struct slice operand) {
    struct slice value = overlay_get(run->overlay, key).value;
    struct counters stored;
    struct counters result;
    struct error ignored;
    if (!counters_decode(value, &stored, &ignored) || !counters_decode(operand, &result, &ignored))
        return TXN_UNREADABLE;
    for (size_t i = 0; value.ptr && i < COUNTERS_MAX; i++)
        result.fields[i] = combine_field(kind, stored.fields[i], result.fields[i]);
    put_value(run, key, counters_encode(run->arena, &result));
    return TXN_COMMITTED;
}

static void set_versionstamped(struct txn_run *run, const struct op *op) {
    char versionstamp[sizeof "0123456789abcdef"];
    g_snprintf(versionstamp, sizeof versionstamp, "%016" PRIx64, run->outcome.versionstamp);
    put_value(run, arena_join(run->arena, op->key, slice_at(versionstamp, sizeof versionstamp)),
              op->value);
}

static enum verdict append(struct txn_run *run, const struct op *op) {
    struct feed_mark tail;
    struct error ignored;
    if (!feed_mark_decode(overlay_get(run->overlay, op->key).value, &tail, &ignored))
        return TXN_UNREADABLE;
    tail = feed_extend(tail, run->outcome.commit_ts, op->value);
    put_value(run, op->key, feed_mark_encode(run->arena, &tail));
    put_value(run, feed_entry_key(run->arena, op->key, tail.position), op->value);
    run->last_position = tail.position;
    return TXN_COMMITTED;
}

static bool is_held(struct txn_run *run, uint64_t queued_ts) {
    struct holds holds;
    struct error ignored;
    struct slice value = overlay_get(run->overlay, HOLDS_KEY).value;
    if (holds_decode(value, run->outcome.commit_ts, &holds, &ignored))
        return queued_ts >= holds_boundary(&holds);
    overlay_note_doubt(run->overlay);
    return true;
}

static bool count_allows_reclaim(struct txn_run *run, struct slice key, uint64_t queued_ts) {
    struct slice value = overlay_get(run->overlay, key).value;
    struct error ignored;
    if (value.ptr && !count_record_decode(value, &(struct count_record){0}, &ignored))
        overlay_note_doubt(run->overlay);
    return plan_allows_reclaim(value, queued_ts);
}

static void reclaim(struct txn_run *run, const struct op *op) {
    struct queue_entry entry = {op->number, op_sha(op)};
    struct slice count_key = key_count(run->arena, &entry.sha);
    struct slice queue_key = key_queue(run->arena, &entry);
    if (is_held(run, entry.queued_ts) || !overlay_get(run->overlay, queue_key).value.ptr ||
        !count_allows_reclaim(run, count_key, entry.queued_ts)) {
        run->outcome.lost_races++;
        return;
    }
    chunk_homes_leave(run->overlay, &entry.sha, run->outcome);
    delete_row(run, queue_key);
    delete_row(run, count_key);
}

static void defer_chunk_op(struct txn_run *run, const struct op *op) {
    if (!run->chunk_ops)
        run->chunk_ops = g_array_new(FALSE, FALSE, sizeof *op);
    g_array_append_vals(run->chunk_ops, op, 1);
}

static enum verdict run_mutation(struct txn_run *run, const struct op *op) {
    switch (op->kind) {
    case OP_CHECK:
    case OP_UNUSED:
        break;
    case OP_SET:
        put_value(run, op->key, op->value);
        break;
    case OP_SET_VERSIONSTAMPED:
        set_versionstamped(run, op);
        break;
    case OP_DELETE:
        overlay_delete(run->overlay, op->key, op->number);
        break;
    case OP_SUM:
    case OP_MAX:
        return combine(run, op->kind, op->key, op->value);
    case OP_APPEND:
        return append(run, op);
    case OP_SET_POSITION:
        put_value(run, op->key, number_encode(run->arena, run->last_position));
        break;
    case OP_ADD_ANCHORED:
    case OP_ADD_COPIED:
    case OP_REMOVE_REFERENCE:
        defer_chunk_op(run, op);
        break;
    case OP_RECLAIM:
        reclaim(run, op);
        break;
    case OP_PLACE:
        return chunk_homes_place(run->overlay, op, run->outcome);
    case OP_RAISE_FENCE:
        return combine(run, OP_MAX, family_prefix(FAMILY_FENCE),
                       number_encode(run->arena, MIN(op->number, run->outcome.commit_ts)));
    }
    return TXN_COMMITTED;
}

static enum verdict run_mutations(struct txn_run *run, struct slice txn) {
    struct cursor cursor = {.rest = txn};
    struct op op;
    enum verdict verdict = TXN_COMMITTED;
    while (verdict == TXN_COMMITTED && txn_next_op(&cursor, &op))
        verdict = run_mutation(run, &op);
    return verdict;
}

static enum verdict run_delta(struct txn_run *run, struct sha256 sha,
                              const struct chunk_delta *delta, uint64_t fence_ts) {
    struct slice key = key_count(run->arena, &sha);
    struct slice stored = overlay_get(run->overlay, key).value;
    struct count_plan plan = plan_count(stored, delta, fence_ts, run->outcome.commit_ts);
    if (plan.verdict != TXN_COMMITTED)
        return plan.verdict;
    put_value(run, key, count_record_encode(run->arena, &plan.record));
    if (plan.dequeue_ts)
        delete_row(run, key_queue(run->arena, &(struct queue_entry){plan.dequeue_ts, sha}));
    if (plan.enqueue_ts)
        put_value(run, key_queue(run->arena, &(struct queue_entry){plan.enqueue_ts, sha}),
                  EMPTY_VALUE);
    return TXN_COMMITTED;
}

static int compare_ops(const void *a, const void *b) {
    return slice_compare(((const struct op *)a)->key, ((const struct op *)b)->key);
}

static enum verdict run_deltas(struct txn_run *run) {
    uint64_t fence_ts;
    struct error ignored;
    struct row fence = overlay_get(run->overlay, family_prefix(FAMILY_FENCE));
    if (!number_decode(fence.value, &fence_ts, &ignored))
        return TXN_UNREADABLE;

    g_array_sort(run->chunk_ops, compare_ops);
    const struct op *op = &g_array_index(run->chunk_ops, struct op, 0);
    const struct op *end = op + run->chunk_ops->len;
    enum verdict verdict = TXN_COMMITTED;
    while (op < end && verdict == TXN_COMMITTED) {
        const struct op *first = op;
        struct chunk_delta delta = {0};
        for (; op < end && compare_ops(first, op) == 0; op++)
            chunk_delta_add(&delta, op);
        verdict = run_delta(run, op_sha(first), &delta, fence_ts);
    }
    return verdict;
}

struct outcome apply_txn(struct overlay *overlay, struct slice txn, uint64_t versionstamp,
                         uint64_t commit_ts) {
    struct txn_run run = {
        .overlay = overlay,
        .arena = overlay_arena(overlay),
        .outcome = {.versionstamp = versionstamp, .commit_ts = commit_ts},
    };
    enum verdict verdict = run_checks(&run, txn);
    if (verdict == TXN_COMMITTED)
        verdict = run_mutations(&run, txn);
    if (verdict == TXN_COMMITTED && run.chunk_ops)
        verdict = run_deltas(&run);
    if (verdict == TXN_COMMITTED)
        overlay_keep(overlay);
    else
        overlay_undo(overlay);
    if (verdict == TXN_UNREADABLE || verdict == TXN_UNDERFLOW)
        overlay_note_doubt(overlay);
    if (run.chunk_ops)
        g_array_unref(run.chunk_ops);
    run.outcome.verdict = verdict;
    return run.outcome;
}
