/* Object lock: its rules, and that no race or clock gets round them. */
#include "src/base/date.h"
#include "src/object/version/object_lock.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/versions.h"

enum {
    NOW_MS = 100
};

/* clang-format off */
static const struct {
    const char *why;
    struct lock lock;
    bool is_free;
    bool is_free_with_bypass;
} deletes[] = {
    {"no lock",                         {0},                                true,  true},
    {"a lifted hold",                   {.hold = HOLD_OFF},                 true,  true},
    {"a hold",                          {.hold = HOLD_ON},                  false, false},
    {"governance",                      {LOCK_GOVERNANCE, HOLD_UNSET, 101}, false, true},
    {"governance that ends now",        {LOCK_GOVERNANCE, HOLD_UNSET, 100}, true,  true},
    {"governance and a hold",           {LOCK_GOVERNANCE, HOLD_ON, 101},    false, false},
    {"compliance",                      {LOCK_COMPLIANCE, HOLD_OFF, 101},   false, false},
    {"compliance that ends now",        {LOCK_COMPLIANCE, HOLD_UNSET, 100}, true,  true},
    {"a hold outlasts the retention",   {LOCK_COMPLIANCE, HOLD_ON, 99},     false, false},
};

#define GOVERNED(until) {.mode = LOCK_GOVERNANCE, .until_ms = (until)}
#define COMPLIANT(until) {.mode = LOCK_COMPLIANCE, .until_ms = (until)}
static const struct {
    const char *why;
    struct lock old;
    struct lock wanted;
    bool is_allowed;
    bool is_allowed_with_bypass;
} changes[] = {
    {"a first retention",           {0},               COMPLIANT(200), true,  true},
    {"a hold does not bar one",     {.hold = HOLD_ON}, GOVERNED(200),  true,  true},
    {"governance is extended",      GOVERNED(200),     GOVERNED(201),  true,  true},
    {"governance is shortened",     GOVERNED(200),     GOVERNED(199),  false, true},
    {"governance is removed",       GOVERNED(200),     {0},            false, true},
    {"governance is hardened",      GOVERNED(200),     COMPLIANT(200), false, true},
    {"compliance is repeated",      COMPLIANT(200),    COMPLIANT(200), true,  true},
    {"compliance is extended",      COMPLIANT(200),    COMPLIANT(201), true,  true},
    {"compliance is shortened",     COMPLIANT(200),    COMPLIANT(199), false, false},
    {"compliance is removed",       COMPLIANT(200),    {0},            false, false},
    {"compliance is softened",      COMPLIANT(200),    GOVERNED(300),  false, false},
    {"compliance has ended",        COMPLIANT(100),    GOVERNED(150),  true,  true},
};

static const struct {
    struct default_retention retention;
    const char *created;
    const char *until;
} defaults[] = {
    {{LOCK_GOVERNANCE, 1, 0},     "2027-12-31T10:00:00.123Z", "2028-01-01T10:00:00.123Z"},
    {{LOCK_COMPLIANCE, 0, 1},     "2027-03-01T10:00:00.123Z", "2028-03-01T10:00:00.123Z"},
    {{LOCK_COMPLIANCE, 0, 1},     "2028-02-29T10:00:00.000Z", "2029-02-28T10:00:00.000Z"},
    {{LOCK_COMPLIANCE, 0, 100},   "2027-01-01T00:00:00.000Z", "2127-01-01T00:00:00.000Z"},
    {{LOCK_GOVERNANCE, 36500, 0}, "2027-01-01T00:00:00.000Z", "2126-12-08T00:00:00.000Z"},
};
/* clang-format on */

TEST(a_lock_decides_whether_its_version_may_be_deleted) {
    for (size_t i = 0; i < G_N_ELEMENTS(deletes); i++) {
        bool is_free = lock_require_deletable(&deletes[i].lock, NOW_MS, false, &problem);
        bool with_bypass = lock_require_deletable(&deletes[i].lock, NOW_MS, true, &problem);
        ck_assert_msg(is_free == deletes[i].is_free &&
                          with_bypass == deletes[i].is_free_with_bypass,
                      "%s", deletes[i].why);
    }
}

TEST(a_retention_can_only_grow_without_a_bypass) {
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        const struct lock *old = &changes[i].old;
        bool is_allowed = lock_require_change(old, &changes[i].wanted, NOW_MS, false, &problem);
        bool with_bypass = lock_require_change(old, &changes[i].wanted, NOW_MS, true, &problem);
        ck_assert_msg(is_allowed == changes[i].is_allowed &&
                          with_bypass == changes[i].is_allowed_with_bypass,
                      "%s", changes[i].why);
    }
}

TEST_EACH(a_default_retention_counts_from_creation_and_yields_to_an_own_one, defaults) {
    uint64_t created_ms;
    ck_assert(date_parse_iso(slice_of(defaults[_i].created), &created_ms));
    struct lock lock = {.hold = HOLD_ON};
    lock_apply_default(&lock, &defaults[_i].retention, created_ms);
    struct date_text until = date_iso(lock.until_ms);
    ck_assert_str_eq(until.text, defaults[_i].until);
    ck_assert(lock.mode == defaults[_i].retention.mode && lock.hold == HOLD_ON);
    struct lock own = GOVERNED(5);
    lock_apply_default(&own, &defaults[_i].retention, created_ms);
    ck_assert(own.mode == LOCK_GOVERNANCE && own.until_ms == 5);
}

static const struct lock for_a_day = COMPLIANT(START_MS + DAY_MS);
static struct version_id target;

/* In the first run the target is the current version, and in the second an older one. */
static void put_target(int run) {
    enable_lock((struct default_retention){0});
    target = put_version("key", noise(1, ONE_CHUNK));
    if (run)
        put("key", SLICE("newer"));
}

static void retain_target(void) {
    assert_ok(try_set_lock("key", target, for_a_day));
}

static void hold_target(void) {
    assert_ok(try_set_lock("key", target, (struct lock){.hold = HOLD_ON}));
}

static void delete_target(void) {
    delete_version("key", target);
}

static bool try_force(void) {
    return bucket_delete(&node.objects, BUCKET, 0, true, &problem);
}

static void force(void) {
    assert_ok(try_force());
}

static void assert_no_trace(void) {
    collect_all();
    assert_nothing_left();
    ck_assert_uint_eq(count_rows(FAMILY_LOCKS), 0);
}

NODE_TEST_TIMES(a_delete_that_loses_to_a_retention_is_refused, 2) {
    put_target(_i);
    interrupt_at(AFTER_SNAPSHOT, 0, retain_target);
    assert_fails(try_delete_version("key", target, true), ERR_ACCESS_DENIED);
    collect_all();
    assert_version("key", target, noise(1, ONE_CHUNK));
}

NODE_TEST_TIMES(a_retention_that_loses_to_a_delete_brings_nothing_back, 2) {
    put_target(_i);
    interrupt_at(AFTER_SNAPSHOT, 0, delete_target);
    assert_fails(try_set_lock("key", target, for_a_day), ERR_NO_SUCH_VERSION);
    force();
    assert_no_trace();
}

NODE_TEST(a_put_carries_along_a_hold_that_came_meanwhile) {
    put_target(0);
    struct attempt *attempt = begin_put("key", SLICE("newer"));
    interrupt_at(AFTER_SNAPSHOT, 0, hold_target);
    assert_ok(finish_put(attempt, SLICE("newer"), (struct conditions){0}));
    assert_fails(try_delete_version("key", target, true), ERR_ACCESS_DENIED);
}

NODE_TEST(an_heir_keeps_a_hold_that_came_meanwhile) {
    put_target(1);
    struct version_id newer = latest_id("key");
    interrupt_at(AFTER_SNAPSHOT, 0, hold_target);
    delete_version("key", newer);
    assert_fails(try_delete_version("key", target, true), ERR_ACCESS_DENIED);
}

NODE_TEST_TIMES(a_forced_deletion_that_loses_to_a_hold_is_refused, 2) {
    put_target(_i);
    interrupt_at(AFTER_SNAPSHOT, 0, hold_target);
    assert_fails(try_force(), ERR_BUCKET_STATE);
    collect_all();
    assert_version("key", target, noise(1, ONE_CHUNK));
    assert_ok(try_set_lock("key", target, (struct lock){.hold = HOLD_OFF}));
    force();
    assert_no_trace();
}

NODE_TEST(a_hold_that_loses_to_a_forced_deletion_is_not_acknowledged) {
    put_target(0);
    interrupt_at(AFTER_SNAPSHOT, 0, force);
    assert_fails(try_set_lock("key", target, (struct lock){.hold = HOLD_ON}), ERR_NO_SUCH_BUCKET);
    assert_no_trace();
}

static void put_retained(void) {
    target = put_version("key", noise(1, ONE_CHUNK));
}

NODE_TEST(a_forced_deletion_waits_for_a_default_retention_that_came_meanwhile) {
    enable_lock((struct default_retention){LOCK_GOVERNANCE, .days = 1});
    interrupt_at(AFTER_SNAPSHOT, 0, put_retained);
    assert_fails(try_force(), ERR_BUCKET_STATE);
    pass_time(DAY_MS - HOUR_MS);
    assert_fails(try_force(), ERR_BUCKET_STATE);
    pass_time(HOUR_MS);
    force();
    assert_no_trace();
}

NODE_TEST(a_clock_that_was_once_far_ahead_ends_no_retention) {
    put_target(0);
    retain_target();
    set_wall_clock(START_MS + 400 * DAY_MS);
    set_wall_clock(START_MS + HOUR_MS);
    assert_fails(try_delete_version("key", target, true), ERR_ACCESS_DENIED);
    assert_fails(try_force(), ERR_BUCKET_STATE);
    set_wall_clock(START_MS + DAY_MS);
    delete_target();
}
