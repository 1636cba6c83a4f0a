/* Buckets: their names, and a deletion that loses nothing and leaks nothing. */
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/power.h"

#define TEN "0123456789"

static const struct {
    const char *name;
    bool valid;
} names[] = {
    {"abc", true},
    {"a-b.c-1", true},
    {"1.2.3", true},
    {"1.2.3.4.5", true},
    {TEN TEN TEN TEN TEN TEN "abc", true},
    {TEN TEN TEN TEN TEN TEN "abcd", false},
    {"", false},
    {"ab", false},
    {"aBc", false},
    {"a_c", false},
    {"a/c", false},
    {"a|c", false},
    {"-bc", false},
    {"ab-", false},
    {".bc", false},
    {"ab.", false},
    {"a..c", false},
    {"a-.c", false},
    {"caf\xc3\xa9", false},
    {"192.168.5.4", false},
};

TEST(bucket_names_follow_the_rules_of_s3) {
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        ck_assert_msg(bucket_name_is_valid(slice_of(names[i].name)) == names[i].valid, "%s",
                      names[i].name);
    ck_assert(!bucket_name_is_valid(SLICE("a\0c")));
}

static bool try_create(struct slice name) {
    return create_bucket(name);
}

static void delete_bucket(void) {
    assert_ok(bucket_delete(&node.objects, BUCKET, 0, false, &problem));
}

static void force_delete_bucket(void) {
    assert_ok(bucket_delete(&node.objects, BUCKET, 0, true, &problem));
}

static void put_object(void) {
    put("key", noise(1, ONE_CHUNK));
}

NODE_TEST(usage_follows_creates_overwrites_and_deletes) {
    assert_fails(try_create(BUCKET), ERR_BUCKET_EXISTS);
    assert_fails(try_create(SLICE("no")), ERR_INVALID_BUCKET_NAME);
    assert_ok(try_create(SLICE("other")));
    put_object();
    put("key", SLICE("12345"));
    put("empty", SLICE(""));
    put("deleted", SLICE("123"));
    delete_key("deleted");
    struct usage usage;
    assert_ok(bucket_total_usage(&node.objects, &usage, &problem));
    ck_assert_uint_eq(usage.buckets, 2);
    ck_assert_uint_eq(usage.objects, 2);
    ck_assert_uint_eq(usage.bytes, 5);
}

NODE_TEST(a_delete_that_loses_to_a_put_finds_the_bucket_not_empty) {
    interrupt_at(AFTER_SNAPSHOT, 0, put_object);
    assert_fails(bucket_delete(&node.objects, BUCKET, 0, false, &problem), ERR_BUCKET_NOT_EMPTY);
    collect_all();
    assert_object("key", noise(1, ONE_CHUNK));
}

NODE_TEST(a_put_that_loses_to_a_delete_finds_no_bucket) {
    struct slice bytes = noise(1, ONE_CHUNK);
    struct attempt *attempt = begin_put("key", bytes);
    interrupt_at(AFTER_SNAPSHOT, 0, delete_bucket);
    assert_fails(finish_put(attempt, bytes, (struct conditions){0}), ERR_NO_SUCH_BUCKET);
    collect_all();
    assert_nothing_left();
    ck_assert_uint_eq(count_rows(FAMILY_USAGE), 0);
}

NODE_TEST(every_batch_checks_the_generation_of_its_bucket) {
    struct attempt *attempt = begin_put("key", noise(1, 3 * MIB));
    delete_bucket();
    assert_ok(try_create(BUCKET));
    assert_fails(attempt_write(attempt, noise(2, 2 * MIB), &problem), ERR_NO_SUCH_BUCKET);
    run_pass(PASS_RELEASE);
    attempt_close(attempt);
    collect_all();
    assert_nothing_left();
}

NODE_TEST(deleting_an_empty_bucket_clears_its_open_uploads) {
    struct upload_name upload = create_upload("key");
    put_part(&upload, 1, noise(1, ONE_CHUNK));
    delete_bucket();
    ck_assert_uint_eq(node_status().pending_buckets, 1);
    collect_all();
    assert_nothing_left();
}

NODE_TEST(clearing_a_bucket_spares_one_whose_name_it_starts) {
    struct object_name neighbour = {.bucket = SLICE("bucket2"), .key = SLICE("key")};
    assert_ok(try_create(neighbour.bucket));
    assert_ok(try_put(neighbour, noise(1, ONE_CHUNK), (struct conditions){0}));
    put_object();
    force_delete_bucket();
    collect_all();
    ck_assert_uint_eq(count_rows(FAMILY_MANIFEST), 1);
    ck_assert_uint_eq(count_rows(FAMILY_CHUNKREF), 1);
    assert_counts_match();
}

/* With every kind of row, and more of them than two pages hold. */
static void fill_bucket(void) {
    put_object();
    for (unsigned i = 0; i < GC_PAGE; i++)
        assert_ok(try_copy("key", arena_printf(&scratch, "copy%u", i)));
    put("inline", SLICE("small"));
    struct upload_name open = create_upload("open");
    put_part(&open, 1, noise(2, ONE_CHUNK));
    struct upload_name done = create_upload("done");
    struct chosen_part part = put_part(&done, 1, noise(3, ONE_CHUNK));
    assert_ok(try_complete(done, &part, 1));
}

static void stop_collection(void) {
    gc_interrupt(node.gc);
}

POWER_TEST(a_forced_delete_frees_the_name_at_once_and_resumes_after_a_crash) {
    fill_bucket();
    size_t rows = count_rows(FAMILY_CHUNKREF);
    uint64_t index = cluster_progress(node.cluster).index;
    force_delete_bucket();
    ck_assert_uint_eq(cluster_progress(node.cluster).index, index + 1);
    assert_ok(try_create(BUCKET));
    assert_no_object("key");
    put_object();

    /* After the two listings of markers comes the first page. */
    interrupt_at(AFTER_SNAPSHOT, 2, stop_collection);
    assert_fails(gc_run_pass(node.gc, PASS_RELEASE, &problem), ERR_UNAVAILABLE);
    ck_assert_uint_lt(count_rows(FAMILY_CHUNKREF), rows);
    ck_assert_uint_gt(count_rows(FAMILY_CHUNKREF), 1);
    cut_power(ONLY_SYNCED);
    assert_counts_match();

    collect_all();
    assert_object("key", noise(1, ONE_CHUNK));
    delete_key("key");
    collect_all();
    assert_nothing_left();
}
