/* Quotas: the counters stay exact when their transactions race. */
#include "src/object/quota/settings.h"
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"

enum {
    SIZE = 2 * KIB,
    LIMIT = 100 * KIB,
};

static struct upload_name upload;

static void set_quota(void) {
    assert_ok(quota_set_for_user(&node.objects, SLICE(ROOT_USER), LIMIT, &problem));
}

static uint64_t used_bytes(void) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    struct quota quota;
    assert_ok(quota_of_user(snapshot, SLICE(ROOT_USER), &quota, &problem));
    return quota.used_bytes;
}

static void put_rival(void) {
    put("rival", noise(1, SIZE));
}

static void put_rival_part(void) {
    put_part(&upload, 2, noise(2, SIZE));
}

static void put_in_a_new_bucket(void) {
    assert_ok(create_bucket(SLICE("new")));
    struct object_name name = {SLICE("new"), .key = SLICE("key")};
    assert_ok(try_put(name, noise(3, SIZE), (struct conditions){0}));
}

/* Setting a user's quota takes at least this many snapshots. */
enum {
    SETTING_STEPS = 5
};

static void (*const rivals[])(void) = {put_rival, put_in_a_new_bucket, set_quota};

NODE_TEST_TIMES(a_rival_at_any_step_of_setting_a_quota_is_counted_once,
                SETTING_STEPS *G_N_ELEMENTS(rivals)) {
    void (*rival)(void) = rivals[_i / SETTING_STEPS];
    put("key", noise(0, SIZE));
    interrupt_at(AFTER_SNAPSHOT, _i % SETTING_STEPS, rival);
    set_quota();
    assert_interrupted();
    ck_assert_uint_eq(used_bytes(), rival == set_quota ? SIZE : 2 * SIZE);
}

NODE_TEST(a_write_that_a_new_quota_overtakes_is_counted) {
    struct attempt *attempt = begin_put("key", noise(0, SIZE));
    interrupt_at(AFTER_SNAPSHOT, 0, set_quota);
    assert_ok(finish_put(attempt, noise(0, SIZE), (struct conditions){0}));
    assert_interrupted();
    ck_assert_uint_eq(used_bytes(), SIZE);
}

NODE_TEST(an_abort_frees_a_part_that_overtakes_it) {
    set_quota();
    upload = create_upload("key");
    put_part(&upload, 1, noise(0, SIZE));
    interrupt_at(AFTER_SNAPSHOT, 0, put_rival_part);
    assert_ok(upload_abort(&node.objects, upload, &problem));
    assert_interrupted();
    ck_assert_uint_eq(used_bytes(), 0);
}

NODE_TEST(the_releaser_returns_what_overtakes_a_forced_delete) {
    set_quota();
    put("key", noise(0, SIZE));
    interrupt_at(AFTER_SNAPSHOT, 0, put_rival);
    assert_ok(bucket_delete(&node.objects, name_of("key").bucket, 0, true, &problem));
    assert_interrupted();
    ck_assert_uint_eq(used_bytes(), SIZE);
    collect_all();
    ck_assert_uint_eq(used_bytes(), 0);
    ck_assert_uint_eq(count_rows(FAMILY_QUOTA), 2);
}
