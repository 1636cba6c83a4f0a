#include "src/object/lifecycle/clock_guard.h"

#include "raft/state/rows.h"
#include "src/base/log.h"

#define TRUSTED_TIME_KEY SLICE("!cluster|trusted-time")
/* The row is written this rarely. */
#define REFRESH_MS HOUR_MS

static bool load(struct clock_guard *authorizer, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(authorizer->objects->cluster);
    struct row row;
    uint64_t trusted_ms;
    if (!row_get(snapshot, TRUSTED_TIME_KEY, &arena, &row, err) ||
        !number_decode(row.value, &trusted_ms, err))
        return false;
    authorizer->trusted_ms = trusted_ms;
    return true;
}

static bool store(struct clock_guard *authorizer, uint64_t now_ms, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_TXN txn = {0};
    struct outcome outcome;
    txn_set(&txn, TRUSTED_TIME_KEY, number_encode(&arena, now_ms));
    if (!cluster_commit(authorizer->objects->cluster, &txn, 1, &outcome, err))
        return false;
    authorizer->trusted_ms = now_ms;
    authorizer->doubted_from_ms = 0;
    return true;
}

static bool has_jump_lasted(struct clock_guard *authorizer, uint64_t jump_ms,
                            uint64_t monotonic_ms) {
    if (!authorizer->doubted_from_ms) {
        authorizer->doubted_from_ms = monotonic_ms;
        log_warning("the clock has moved %" PRIu64
                    " days ahead, so lifecycle rules wait for a day: "
                    "if it is right, 'talus admin lifecycle run' ends the wait",
                    jump_ms / DAY_MS);
    }
    return monotonic_ms - authorizer->doubted_from_ms >= CLOCK_JUMP_WAIT_MS;
}

bool clock_guard_tend(struct clock_guard *authorizer, uint64_t monotonic_ms, struct error *err) {
    if (!load(authorizer, err))
        return false;
    uint64_t now_ms = objects_now_ms(authorizer->objects);
    uint64_t trusted_ms = authorizer->trusted_ms;
    if (trusted_ms && now_ms > trusted_ms + CLOCK_JUMP_MAX_MS)
        return !has_jump_lasted(authorizer, now_ms - trusted_ms, monotonic_ms) ||
               store(authorizer, now_ms, err);
    authorizer->doubted_from_ms = 0;
    /* The trusted time follows a clock that is set back, or it would excuse the next jump. */
    bool is_fresh = now_ms < trusted_ms + REFRESH_MS && trusted_ms < now_ms + REFRESH_MS;
    return is_fresh || store(authorizer, now_ms, err);
}

bool clock_guard_trust(struct clock_guard *authorizer, struct error *err) {
    if (!load(authorizer, err))
        return false;
    bool has_jumped = authorizer->trusted_ms && !clock_guard_allows(authorizer);
    return !has_jumped || store(authorizer, objects_now_ms(authorizer->objects), err);
}

bool clock_guard_allows(const struct clock_guard *authorizer) {
    return objects_now_ms(authorizer->objects) <= authorizer->trusted_ms + CLOCK_JUMP_MAX_MS;
}
