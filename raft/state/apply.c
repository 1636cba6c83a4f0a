#include "raft/state/apply.h"

#include <inttypes.h>
#include <stdlib.h>

#include "keys/records/hold_record.h"
#include "keys/schema/feed.h"
#include "keys/txn/refcount.h"
#include "src/base/hash/crc.h"
#include "src/base/log.h"

struct application {
    struct overlay *overlay;
    struct arena *arena;
    struct outcome outcome;
    GArray *chunk_ops; /* Of struct op; NULL while there are none. */
    uint64_t last_position;
};

static void put_value(struct application *app, struct slice key, struct slice value) {
    overlay_put(app->overlay, key, (struct row){value, app->outcome.versionstamp});
}

static void delete_row(struct application *app, struct slice key) {
    overlay_put(app->overlay, key, (struct row){NO_SLICE, VERSIONSTAMP_ABSENT});
}

static enum verdict run_checks(struct application *app, struct slice txn) {
    struct cursor cursor = {.rest = txn};
    struct op op;
    while (txn_next_op(&cursor, &op)) {
        if (op.kind == OP_CHECK && overlay_get(app->overlay, op.key).versionstamp != op.number) {
            app->outcome.conflict = crc_32c(0, op.key);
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

static enum verdict combine(struct application *app, enum op_kind kind, struct slice key,
                            struct slice operand) {
    struct slice value = overlay_get(app->overlay, key).value;
    struct counters stored;
    struct counters result;
    struct error ignored;
    if (!counters_decode(value, &stored, &ignored) || !counters_decode(operand, &result, &ignored))
        return TXN_UNREADABLE;
    for (size_t i = 0; value.ptr && i < COUNTERS_MAX; i++)
        result.fields[i] = combine_field(kind, stored.fields[i], result.fields[i]);
    put_value(app, key, counters_encode(app->arena, &result));
    return TXN_COMMITTED;
}

static void set_versionstamped(struct application *app, const struct op *op) {
    char versionstamp[sizeof "0123456789abcdef"];
    g_snprintf(versionstamp, sizeof versionstamp, "%016" PRIx64, app->outcome.versionstamp);
    put_value(app, arena_join(app->arena, op->key, slice_at(versionstamp, sizeof versionstamp)),
              op->value);
}

static enum verdict append(struct application *app, const struct op *op) {
    struct feed_mark tail;
    struct error ignored;
    if (!feed_mark_decode(overlay_get(app->overlay, op->key).value, &tail, &ignored))
        return TXN_UNREADABLE;
    tail = feed_extend(tail, app->outcome.commit_ts, op->value);
    put_value(app, op->key, feed_mark_encode(app->arena, &tail));
    put_value(app, feed_entry_key(app->arena, op->key, tail.position), op->value);
    app->last_position = tail.position;
    return TXN_COMMITTED;
}

static bool is_held(struct application *app, uint64_t queued_ts) {
    struct holds holds;
    struct error ignored;
    struct slice value = overlay_get(app->overlay, HOLDS_KEY).value;
    if (holds_decode(value, app->outcome.commit_ts, &holds, &ignored))
        return queued_ts >= holds_boundary(&holds);
    overlay_note_doubt(app->overlay);
    return true;
}

static bool count_allows_reclaim(struct application *app, struct slice key, uint64_t queued_ts) {
    struct slice value = overlay_get(app->overlay, key).value;
    struct error ignored;
    if (value.ptr && !count_record_decode(value, &(struct count_record){0}, &ignored))
        overlay_note_doubt(app->overlay);
    return plan_allows_reclaim(value, queued_ts);
}

static void reclaim(struct application *app, const struct op *op) {
    struct queue_entry entry = {op->number, op_sha(op)};
    struct slice count_key = key_count(app->arena, &entry.sha);
    struct slice queue_key = key_queue(app->arena, &entry);
    if (is_held(app, entry.queued_ts) || !overlay_get(app->overlay, queue_key).value.ptr ||
        !count_allows_reclaim(app, count_key, entry.queued_ts)) {
        app->outcome.lost_races++;
        return;
    }
    delete_row(app, queue_key);
    delete_row(app, count_key);
}

static void defer_chunk_op(struct application *app, const struct op *op) {
    if (!app->chunk_ops)
        app->chunk_ops = g_array_new(FALSE, FALSE, sizeof *op);
    g_array_append_vals(app->chunk_ops, op, 1);
}

static enum verdict run_mutation(struct application *app, const struct op *op) {
    switch (op->kind) {
    case OP_CHECK:
    case OP_UNUSED:
        break;
    case OP_SET:
        put_value(app, op->key, op->value);
        break;
    case OP_SET_VERSIONSTAMPED:
        set_versionstamped(app, op);
        break;
    case OP_DELETE:
        delete_row(app, op->key);
        break;
    case OP_SUM:
    case OP_MAX:
        return combine(app, op->kind, op->key, op->value);
    case OP_APPEND:
        return append(app, op);
    case OP_SET_POSITION:
        put_value(app, op->key, number_encode(app->arena, app->last_position));
        break;
    case OP_ADD_ANCHORED:
    case OP_ADD_COPIED:
    case OP_REMOVE_REFERENCE:
        defer_chunk_op(app, op);
        break;
    case OP_RECLAIM:
        reclaim(app, op);
        break;
    case OP_RAISE_FENCE:
        return combine(app, OP_MAX, family_prefix(FAMILY_FENCE),
                       number_encode(app->arena, MIN(op->number, app->outcome.commit_ts)));
    }
    return TXN_COMMITTED;
}

static enum verdict run_mutations(struct application *app, struct slice txn) {
    struct cursor cursor = {.rest = txn};
    struct op op;
    enum verdict verdict = TXN_COMMITTED;
    while (verdict == TXN_COMMITTED && txn_next_op(&cursor, &op))
        verdict = run_mutation(app, &op);
    return verdict;
}

static enum verdict run_delta(struct application *app, struct sha256 sha,
                              const struct chunk_delta *delta, uint64_t fence_ts) {
    struct slice key = key_count(app->arena, &sha);
    struct slice stored = overlay_get(app->overlay, key).value;
    struct count_plan plan = plan_count(stored, delta, fence_ts, app->outcome.commit_ts);
    if (plan.verdict != TXN_COMMITTED)
        return plan.verdict;
    put_value(app, key, count_record_encode(app->arena, &plan.record));
    if (plan.dequeue_ts)
        delete_row(app, key_queue(app->arena, &(struct queue_entry){plan.dequeue_ts, sha}));
    if (plan.enqueue_ts)
        put_value(app, key_queue(app->arena, &(struct queue_entry){plan.enqueue_ts, sha}),
                  EMPTY_VALUE);
    return TXN_COMMITTED;
}

static int compare_ops(const void *a, const void *b) {
    return slice_compare(((const struct op *)a)->key, ((const struct op *)b)->key);
}

static enum verdict run_deltas(struct application *app) {
    uint64_t fence_ts;
    struct error ignored;
    struct row fence = overlay_get(app->overlay, family_prefix(FAMILY_FENCE));
    if (!number_decode(fence.value, &fence_ts, &ignored))
        return TXN_UNREADABLE;

    g_array_sort(app->chunk_ops, compare_ops);
    const struct op *op = &g_array_index(app->chunk_ops, struct op, 0);
    const struct op *end = op + app->chunk_ops->len;
    enum verdict verdict = TXN_COMMITTED;
    while (op < end && verdict == TXN_COMMITTED) {
        const struct op *first = op;
        struct chunk_delta delta = {0};
        for (; op < end && compare_ops(first, op) == 0; op++)
            chunk_delta_add(&delta, op);
        verdict = run_delta(app, op_sha(first), &delta, fence_ts);
    }
    return verdict;
}

struct outcome apply_txn(struct overlay *overlay, struct slice txn, uint64_t versionstamp,
                         uint64_t commit_ts) {
    struct application app = {
        .overlay = overlay,
        .arena = overlay_arena(overlay),
        .outcome = {.versionstamp = versionstamp, .commit_ts = commit_ts},
    };
    enum verdict verdict = run_checks(&app, txn);
    if (verdict == TXN_COMMITTED)
        verdict = run_mutations(&app, txn);
    if (verdict == TXN_COMMITTED && app.chunk_ops)
        verdict = run_deltas(&app);
    if (verdict == TXN_COMMITTED)
        overlay_keep(overlay);
    else
        overlay_undo(overlay);
    if (verdict == TXN_UNREADABLE || verdict == TXN_UNDERFLOW)
        overlay_note_doubt(overlay);
    if (app.chunk_ops)
        g_array_unref(app.chunk_ops);
    app.outcome.verdict = verdict;
    return app.outcome;
}
