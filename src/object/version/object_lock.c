#include "src/object/version/object_lock.h"

#include "src/base/clock.h"
#include "src/base/date.h"

static bool require_unretained(const struct lock *lock, uint64_t now_ms, bool bypasses,
                               struct error *err) {
    if (lock->until_ms <= now_ms || (lock->mode == LOCK_GOVERNANCE && bypasses))
        return true;
    return error_explain(err, ERR_ACCESS_DENIED, "Access denied: object lock retains it until %s.",
                         date_iso(lock->until_ms).text);
}

bool lock_require_deletable(const struct lock *lock, uint64_t now_ms, bool bypasses,
                            struct error *err) {
    if (lock->hold == HOLD_ON)
        return error_explain(err, ERR_ACCESS_DENIED, "Access denied: it is under a legal hold.");
    return require_unretained(lock, now_ms, bypasses, err);
}

bool lock_require_change(const struct lock *old, const struct lock *wanted, uint64_t now_ms,
                         bool bypasses, struct error *err) {
    bool only_extends = wanted->mode == old->mode && wanted->until_ms >= old->until_ms;
    return only_extends || require_unretained(old, now_ms, bypasses, err);
}

bool lock_covers(const struct lock *lock, const struct lock *other, uint64_t now_ms) {
    return other->until_ms <= now_ms ||
           (lock->mode >= other->mode && lock->until_ms >= other->until_ms);
}

static uint64_t add_years(uint64_t unix_ms, uint64_t years) {
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc((gint64)(unix_ms / SECOND_MS));
    g_autoptr(GDateTime) end = g_date_time_add_years(start, (int)years);
    return (uint64_t)g_date_time_to_unix(end) * SECOND_MS + unix_ms % SECOND_MS;
}

void lock_apply_default(struct lock *lock, const struct default_retention *retention,
                        uint64_t created_ms) {
    if (lock->mode || !retention->mode)
        return;
    lock->mode = retention->mode;
    lock->until_ms = add_years(created_ms, retention->years) + retention->days * DAY_MS;
}
