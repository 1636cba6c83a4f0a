#include "keys/txn/refcount.h"

void chunk_delta_add(struct chunk_delta *delta, const struct op *op) {
    if (op->kind == OP_ADD_ANCHORED) {
        if (delta->anchored == 0 || op->number < delta->oldest_anchor_ts)
            delta->oldest_anchor_ts = op->number;
        delta->anchored++;
    }
    delta->copied += op->kind == OP_ADD_COPIED;
    delta->removed += op->kind == OP_REMOVE_REFERENCE;
}

struct count_plan plan_count(struct slice stored, const struct chunk_delta *delta,
                             uint64_t fence_ts, uint64_t commit_ts) {
    g_assert(commit_ts != 0);
    struct count_record old = {0};
    struct error ignored;
    if (stored.ptr && !count_record_decode(stored, &old, &ignored))
        return (struct count_plan){.verdict = TXN_UNREADABLE};
    /* In both of these cases a node may already have unlinked the chunk. */
    if (delta->anchored && delta->oldest_anchor_ts < fence_ts)
        return (struct count_plan){.verdict = TXN_STALE_ANCHOR};
    if (delta->copied && !stored.ptr)
        return (struct count_plan){.verdict = TXN_CHUNK_GONE};

    uint64_t raised;
    if (!g_uint64_checked_add(&raised, old.count, delta->anchored + delta->copied))
        return (struct count_plan){.verdict = TXN_UNREADABLE};
    if (delta->removed > raised)
        return (struct count_plan){.verdict = TXN_UNDERFLOW};

    struct count_plan plan = {.verdict = TXN_COMMITTED,
                              .record = {raised - delta->removed, .home = old.home}};
    if (plan.record.count > 0) {
        plan.dequeue_ts = old.queued_ts;
    } else if (old.queued_ts) {
        plan.record.queued_ts = old.queued_ts;
    } else {
        plan.record.queued_ts = commit_ts;
        plan.enqueue_ts = commit_ts;
    }
    return plan;
}

bool plan_allows_reclaim(struct slice stored, uint64_t queued_ts) {
    struct count_record record;
    struct error ignored;
    return count_record_decode(stored, &record, &ignored) && record.count == 0 &&
           record.queued_ts == queued_ts;
}
