#include "src/object/lifecycle/clock_guard.h"

#include "raft/state/rows.h"
#include "src/base/log.h"

#define TRUSTED_TIME_KEY SLICE("!cluster|trusted-time")
/* The row is rewritten only when it is this far from the clock. */
#define REFRESH_MS HOUR_MS

static bool load_trusted_time(struct clock_guard *guard, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(guard->objects->cluster);
    struct row row;
    uint64_t trusted_ms;
    if (!row_get(snapshot, TRUSTED_TIME_KEY, &arena, &row, err) ||
        !number_decode(row.value, &trusted_ms, err))
        return false;
    guard->trusted_ms = trusted_ms;
    return true;
}

static bool store_trusted_time(struct clock_guard *guard, uint64_t now_ms, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_TXN txn = {0};
    struct outcome outcome;
    txn_set(&txn, TRUSTED_TIME_KEY, number_encode(&arena, now_ms));
    if (!cluster_commit(guard->objects->cluster, &txn, 1, &outcome, err))
        return false;
    guard->trusted_ms = now_ms;
    guard->doubted_from_ms = 0;
    return true;
}

static bool has_jump_lasted(struct clock_guard *guard, uint64_t jump_ms, uint64_t monotonic_ms) {
    if (!guard->doubted_from_ms) {
        guard->doubted_from_ms = monotonic_ms;
        log_warning("the clock has moved %" PRIu64
                    " days ahead, so lifecycle rules wait for a day: "
                    "if it is right, 'talus admin lifecycle run' ends the wait",
                    jump_ms / DAY_MS);
    }
    return monotonic_ms - guard->doubted_from_ms >= CLOCK_JUMP_WAIT_MS;
}

bool clock_guard_update(struct clock_guard *guard, uint64_t monotonic_ms, struct error *err) {
    if (!load_trusted_time(guard, err))
        return false;
    uint64_t now_ms = objects_now_ms(guard->objects);
    uint64_t trusted_ms = guard->trusted_ms;
    if (trusted_ms && now_ms > trusted_ms + CLOCK_JUMP_MAX_MS)
        return !has_jump_lasted(guard, now_ms - trusted_ms, monotonic_ms) ||
               store_trusted_time(guard, now_ms, err);
    guard->doubted_from_ms = 0;
    /* The trusted time also follows a clock that is set back. If it stayed ahead, it would hide the
     * next jump forward. */
    bool is_fresh = now_ms < trusted_ms + REFRESH_MS && trusted_ms < now_ms + REFRESH_MS;
    return is_fresh || store_trusted_time(guard, now_ms, err);
}

bool clock_guard_trust(struct clock_guard *guard, struct error *err) {
    if (!load_trusted_time(guard, err))
        return false;
    bool has_jumped = guard->trusted_ms && !clock_guard_allows(guard);
    return !has_jumped || store_trusted_time(guard, objects_now_ms(guard->objects), err);
}

bool clock_guard_allows(const struct clock_guard *guard) {
    return objects_now_ms(guard->objects) <= guard->trusted_ms + CLOCK_JUMP_MAX_MS;
}
