#include "src/object/lifecycle/expiry.h"
#include "src/object/quota/settings.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/lifecycle.h"

#define MIDNIGHT(day) ((START_MS / DAY_MS + (day)) * DAY_MS)

/* Where pages end must change nothing. */
static const size_t page_sizes[] = {1, 3, LIFECYCLE_PAGE_ROWS};
#define PAGED_TEST(name) NODE_TEST_TIMES(name, G_N_ELEMENTS(page_sizes))
#define PAGE page_sizes[_i]

static void put_sizeds(const char *key, size_t count) {
    for (size_t size = 1; size <= count; size++)
        put_sized(key, size);
}

PAGED_TEST(objects_expire_at_midnight_and_only_under_their_prefixes) {
    const char *keys[] = {"a", "b/", "b/1", "b/2", "b0", "c", "d/1", "e"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        put_sized(keys[i], 1);
    struct lifecycle_rule rules[] = {{AFTER_DAYS(2), .filter.prefix = SLICE("d/")},
                                     {AFTER_DAYS(9), .filter.prefix = SLICE("b/1")},
                                     {AFTER_DAYS(2), .filter.prefix = SLICE("b/")}};
    set_rules(BUCKET, rules, G_N_ELEMENTS(rules));
    set_wall_clock(MIDNIGHT(3) - 1);
    ck_assert_uint_eq(run_lifecycle(PAGE).removed[SUBJECT_CURRENT], 0);
    set_wall_clock(MIDNIGHT(3));
    ck_assert_uint_eq(run_lifecycle(PAGE).removed[SUBJECT_CURRENT], 4);
    assert_versions("a:1 b0:1 c:1 e:1");
}

NODE_TEST(a_clock_that_was_once_ahead_expires_nothing) {
    put_sized("a", 1);
    set_rule(AFTER_DAYS(1));
    set_wall_clock(MIDNIGHT(100));
    set_wall_clock(START_MS);
    run_lifecycle(LIFECYCLE_PAGE_ROWS);
    assert_versions("a:1");
}

PAGED_TEST(a_versioned_object_gets_one_marker) {
    put_sized("null", 1);
    set_versioning(VERSIONING_ENABLED);
    put_sizeds("a", 2);
    set_rule(ENABLED, .expiration = EXPIRATION_DATE, .date_ms = MIDNIGHT(0));
    ck_assert_uint_eq(run_lifecycle(PAGE).removed[SUBJECT_CURRENT], 2);
    ck_assert_uint_eq(run_lifecycle(PAGE).removed[SUBJECT_CURRENT], 0);
    assert_versions("a:x,2,1 null:x,1");
}

NODE_TEST(with_versioning_suspended_the_marker_replaces_the_null_version) {
    set_versioning(VERSIONING_ENABLED);
    put_sized("a", 1);
    set_versioning(VERSIONING_SUSPENDED);
    put_sized("a", 2);
    set_rule(AFTER_DAYS(1));
    set_wall_clock(MIDNIGHT(2));
    run_lifecycle(LIFECYCLE_PAGE_ROWS);
    assert_versions("a:x,1");
}

PAGED_TEST(a_version_is_noncurrent_from_when_its_successor_was_made) {
    put_sized("a", 1);
    set_versioning(VERSIONING_ENABLED);
    struct version_id gap[6];
    for (size_t i = 0; i < G_N_ELEMENTS(gap); i++)
        gap[i] = put_sized("a", 9);
    for (size_t day = 2; day <= 4; day++) {
        set_wall_clock(MIDNIGHT(10 * day));
        put_sized("a", day);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(gap); i++)
        delete_version("a", gap[i]);
    set_rule(ENABLED, .noncurrent_days = 25);
    const char *left[] = {"a:4,3,2,1", "a:4,3,2", "a:4,3", "a:4"};
    for (size_t i = 0; i < 3; i++) {
        set_wall_clock(MIDNIGHT(46 + 10 * i) - 1);
        run_lifecycle(PAGE);
        assert_versions(left[i]);
        set_wall_clock(MIDNIGHT(46 + 10 * i));
        run_lifecycle(PAGE);
        assert_versions(left[i + 1]);
    }
}

PAGED_TEST(the_newest_noncurrent_versions_are_kept) {
    set_versioning(VERSIONING_ENABLED);
    put_sizeds("a", 20);
    put_sizeds("b", 5);
    delete_key("b");
    put_sizeds("c", 4);
    set_rule(ENABLED, .expiration = EXPIRATION_MARKERS, .noncurrent_days = 1, .kept_versions = 3);
    set_wall_clock(MIDNIGHT(2));
    ck_assert_uint_eq(run_lifecycle(PAGE).removed[SUBJECT_NONCURRENT], 18);
    assert_versions("a:20,19,18,17 b:x,5,4,3 c:4,3,2,1");
}

PAGED_TEST(locked_versions_are_skipped_until_they_are_free) {
    set_versioning(VERSIONING_ENABLED);
    const struct lock locks[] = {{.hold = HOLD_ON},
                                 {.hold = HOLD_OFF},
                                 {LOCK_COMPLIANCE, .until_ms = MIDNIGHT(9)},
                                 {LOCK_GOVERNANCE, .until_ms = MIDNIGHT(9)}};
    for (size_t i = 0; i < G_N_ELEMENTS(locks); i++)
        set_attributes("a", put_sized("a", i + 1), (struct attributes){.lock = locks[i]});
    put_sized("b", 1);
    set_rule(AFTER_DAYS(1), .noncurrent_days = 1);
    for (size_t day = 2; day <= 6; day += 2) {
        set_wall_clock(MIDNIGHT(day));
        run_lifecycle(PAGE);
    }
    assert_versions("a:x,4,3,1");
    set_wall_clock(MIDNIGHT(9));
    run_lifecycle(PAGE);
    assert_versions("a:x,1");
}

PAGED_TEST(only_old_uploads_under_the_prefix_are_aborted) {
    put_sized("tmp/a", 1);
    for (size_t i = 0; i < 4; i++)
        create_upload("tmp/a");
    create_upload("other");
    set_wall_clock(MIDNIGHT(1));
    struct upload_name young = create_upload("tmp/a");
    set_rule(AFTER_DAYS(1), .upload_days = 1, .filter.prefix = SLICE("tmp/"));
    set_wall_clock(MIDNIGHT(2));
    struct lifecycle_tally tally = run_lifecycle(PAGE);
    ck_assert_uint_eq(tally.removed[SUBJECT_UPLOAD], 4);
    ck_assert_uint_eq(tally.removed[SUBJECT_CURRENT], 1);
    ck_assert_uint_eq(count_rows(FAMILY_UPLOAD), 2);
    /* Each removal has an entry in the audit trail, which also has a row for its tail. */
    ck_assert_uint_eq(count_rows(FAMILY_AUDIT), 4 + 1 + 1);
    assert_ok(upload_abort(&node.objects, young, &problem));
}

NODE_TEST(rules_free_a_quota_that_is_exceeded) {
    put_sized("a", 2 * KIB);
    struct upload_name upload = create_upload("b");
    put_part(&upload, 1, noise(2, 2 * KIB));
    assert_ok(quota_set_for_user(&node.objects, SLICE(ROOT_USER), KIB, &problem));
    assert_fails(try_put(name_of("c"), SLICE("x"), (struct conditions){0}), ERR_QUOTA_EXCEEDED);
    set_rule(AFTER_DAYS(1), .upload_days = 1);
    set_wall_clock(MIDNIGHT(2));
    run_lifecycle(LIFECYCLE_PAGE_ROWS);
    put_sized("c", KIB);
}

NODE_TEST(rules_and_collection_leave_nothing) {
    put_sized("a", 100 * KIB);
    set_versioning(VERSIONING_ENABLED);
    put_sized("a", SEVERAL_BATCHES);
    delete_key("a");
    put_sized("a", 3);
    struct upload_name upload = create_upload("b");
    put_part(&upload, 1, noise(2, 200 * KIB));
    set_rule(AFTER_DAYS(1), .noncurrent_days = 1, .upload_days = 1);
    set_wall_clock(MIDNIGHT(2));
    run_lifecycle(LIFECYCLE_PAGE_ROWS);
    assert_versions("a:x,3");
    set_wall_clock(MIDNIGHT(4));
    ck_assert_uint_eq(run_lifecycle(LIFECYCLE_PAGE_ROWS).removed[SUBJECT_MARKER], 1);
    collect_all();
    assert_nothing_left();
}

static bool stop_at_zero(void *context) {
    int *steps = context;
    return (*steps)-- <= 0;
}

/* A step is a page's reading, or one of its commits. True if that reached the bucket's end. */
static bool run_steps(struct slice name, int steps) {
    counter_t removed[SUBJECT_KINDS] = {0};
    struct expiry expiry = {&node.objects, 2, stop_at_zero, &steps, removed};
    struct bucket bucket;
    assert_ok(find_bucket(name, &bucket));
    bool has_ended = expiry_run(&expiry, &bucket, &problem);
    ck_assert_msg(has_ended || problem.code == ERR_UNAVAILABLE, "%s", problem.cause);
    return has_ended;
}

NODE_TEST(a_pass_goes_on_after_every_restart) {
    set_versioning(VERSIONING_ENABLED);
    put_sizeds("a", 9);
    put_sizeds("b", 1);
    create_upload("a");
    create_upload("a");
    set_rule(ENABLED, .noncurrent_days = 1, .kept_versions = 6, .upload_days = 1);
    set_wall_clock(MIDNIGHT(2));
    int restarts = 0;
    while (!run_steps(BUCKET, 2)) {
        ck_assert_int_lt(++restarts, 8);
        ck_assert(!has_no_position());
        node_restart();
    }
    ck_assert_int_ge(restarts, 3);
    assert_versions("a:9,8,7,6,5,4,3 b:1");
    ck_assert_uint_eq(count_rows(FAMILY_UPLOAD), 0);
    ck_assert(has_no_position());
}

static void leave_a_pass_unfinished(void) {
    put_sized("a", 1);
    put_sized("b", 1);
    put_sized("c", 1);
    set_rule(AFTER_DAYS(1));
    ck_assert(!run_steps(BUCKET, 1));
    ck_assert(!has_no_position());
}

NODE_TEST(a_pass_on_demand_also_covers_what_is_behind_the_position) {
    leave_a_pass_unfinished();
    set_wall_clock(MIDNIGHT(2));
    run_lifecycle(LIFECYCLE_PAGE_ROWS);
    assert_versions("");
}

NODE_TEST(the_position_goes_with_the_rules) {
    leave_a_pass_unfinished();
    delete_rules();
    ck_assert_uint_eq(count_rows(FAMILY_DOCUMENT), 0);
}

NODE_TEST(the_position_goes_with_the_bucket) {
    leave_a_pass_unfinished();
    assert_ok(bucket_delete(&node.objects, BUCKET, 0, true, &problem));
    collect_all();
    ck_assert_uint_eq(count_rows(FAMILY_DOCUMENT), 0);
}

NODE_TEST(damaged_rules_fail_the_pass_and_hold_up_no_other_bucket) {
    assert_ok(create_bucket(SLICE("broken")));
    set_rules(SLICE("broken"), &(struct lifecycle_rule){AFTER_DAYS(LIFECYCLE_DAYS_MAX + 1ULL)}, 1);
    put_sized("a", 1);
    set_rule(AFTER_DAYS(1));
    set_wall_clock(MIDNIGHT(2));
    struct lifecycle *lifecycle = lifecycle_new(&node.objects, LIFECYCLE_PAGE_ROWS);
    struct lifecycle_tally tally;
    assert_fails(lifecycle_run(lifecycle, &tally, &problem), ERR_CORRUPT);
    assert_versions("");
    g_autoptr(GString) metrics = g_string_new(NULL);
    lifecycle_write_metrics(lifecycle, metrics);
    ck_assert_ptr_nonnull(strstr(metrics->str, "\ntalus_lifecycle_failures_total 1\n"));
    ck_assert_ptr_nonnull(strstr(metrics->str, "_last_success_timestamp_seconds 0\n"));
    lifecycle_free(lifecycle);
}

static struct lifecycle *running;

static void shut_down(void) {
    lifecycle_interrupt(running);
}

NODE_TEST(a_shutdown_ends_a_pass_inside_a_page) {
    set_versioning(VERSIONING_ENABLED);
    put_sizeds("a", 4);
    set_rule(ENABLED, .noncurrent_days = 1);
    set_wall_clock(MIDNIGHT(2));
    running = lifecycle_new(&node.objects, LIFECYCLE_PAGE_ROWS);
    interrupt_at(AFTER_SNAPSHOT, SNAPSHOTS_BEFORE_PAGE + 1, shut_down);
    struct lifecycle_tally tally;
    assert_fails(lifecycle_run(running, &tally, &problem), ERR_UNAVAILABLE);
    lifecycle_free(running);
    assert_versions("a:4,3,2");
}
