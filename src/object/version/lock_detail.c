#include "src/object/version/lock_detail.h"

#include "src/base/date.h"
#include "src/object/version/object_lock.h"

#define BYPASSED "bypassed-governance=true"

struct slice lock_detail_of_change(struct arena *arena, const struct lock *old,
                                   const struct lock *lock, uint64_t now_ms) {
    static const char *const modes[] = {"NONE", "GOVERNANCE", "COMPLIANCE"};
    bool has_same_retention = old->mode == lock->mode && old->until_ms == lock->until_ms;
    if (has_same_retention && old->hold == lock->hold)
        return NO_SLICE;
    GString *out = g_string_new(NULL);
    struct error ignored;
    if (old->hold != lock->hold)
        g_string_append_printf(out, " legal-hold=%s", lock->hold == HOLD_ON ? "ON" : "OFF");
    if (!has_same_retention)
        g_string_append_printf(out, " retention=%s", modes[lock->mode]);
    if (!has_same_retention && lock->mode)
        g_string_append_printf(out, " until=%s", date_iso(lock->until_ms).text);
    if (!has_same_retention && !lock_require_change(old, lock, now_ms, false, &ignored))
        g_string_append(out, " " BYPASSED);
    return slice_trim(arena_take(arena, out));
}

struct slice lock_detail_of_deletion(const struct lock *lock, uint64_t now_ms) {
    struct error ignored;
    return lock_require_deletable(lock, now_ms, false, &ignored) ? NO_SLICE : SLICE(BYPASSED);
}
