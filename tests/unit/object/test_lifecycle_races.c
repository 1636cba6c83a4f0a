/* Each rival acts once after the pass has read its page, and once after it has decided on a
 * deletion that it has not yet committed. */
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/lifecycle.h"

#define TAGS SLICE("\1k\1v")

static struct version_id ids[4];
static struct upload_name upload;

static void tagged_object(void) {
    ids[0] = put_sized("a", 1);
    set_attributes("a", ids[0], (struct attributes){.tags = TAGS});
    set_rule(AFTER_DAYS(1), .filter.tags = TAGS);
}

static void plain_object(void) {
    put_sized("a", 1);
    set_rule(AFTER_DAYS(1));
}

static void versioned_object(void) {
    set_versioning(VERSIONING_ENABLED);
    plain_object();
}

static void object_past_its_date(void) {
    versioned_object();
    set_rule(ENABLED, .expiration = EXPIRATION_DATE, .date_ms = DAY_MS);
}

static void put_history(size_t count, uint64_t kept) {
    set_versioning(VERSIONING_ENABLED);
    for (size_t i = 0; i < count; i++)
        ids[i] = put_sized("a", i + 1);
    set_attributes("a", ids[0], (struct attributes){.tags = TAGS});
    set_rule(ENABLED, .noncurrent_days = 1, .kept_versions = kept, .filter.tags = TAGS);
}

static void two_versions(void) {
    put_history(2, 0);
}

static void one_more_than_is_kept(void) {
    put_history(4, 2);
}

static void lone_marker(void) {
    set_versioning(VERSIONING_ENABLED);
    delete_key("a");
    set_rule(ENABLED, .expiration = EXPIRATION_MARKERS);
}

static void nothing(void) {
}

static void overwrite(void) {
    put_sized("a", 9);
}

static void delete_latest(void) {
    delete_key("a");
}

static void untag(void) {
    set_attributes("a", ids[0], (struct attributes){0});
}

static void retain(void) {
    struct lock lock = {LOCK_GOVERNANCE, .until_ms = node.wall_ms + DAY_MS};
    set_attributes("a", ids[0], (struct attributes){.tags = TAGS, .lock = lock});
}

static void disable_rule(void) {
    set_rule(.expiration = EXPIRATION_DAYS, .days = 1);
}

static void enable_versioning(void) {
    set_versioning(VERSIONING_ENABLED);
}

static void delete_second(void) {
    delete_version("a", ids[1]);
}

static void replace_second(void) {
    delete_second();
    overwrite();
}

static void write_and_delete(void) {
    overwrite();
    delete_latest();
}

static void empty_bucket(void) {
    pass_time(DAY_MS); /* So that no retention is left. */
    assert_ok(bucket_delete(&node.objects, BUCKET, 0, true, &problem));
    assert_ok(create_bucket(BUCKET));
}

static void recreate_bucket(void) {
    empty_bucket();
    overwrite();
}

/* clang-format off */
static const struct {
    void (*prepare)(void);
    void (*rival)(void);
    const char *left;
} races[] = {
    {plain_object,          nothing,           ""},
    {plain_object,          overwrite,         "a:9"},
    {plain_object,          delete_latest,     ""},
    {plain_object,          delete_rules,      "a:1"},
    {plain_object,          disable_rule,      "a:1"},
    {plain_object,          enable_versioning, "a:x,1"},
    {plain_object,          recreate_bucket,   "a:9"},
    {tagged_object,         nothing,           ""},
    {tagged_object,         untag,             "a:1"},
    {versioned_object,      overwrite,         "a:9,1"},
    {object_past_its_date,  delete_latest,     "a:x,1"},
    {two_versions,          nothing,           "a:2"},
    {two_versions,          untag,             "a:2,1"},
    {two_versions,          retain,            "a:2,1"},
    {two_versions,          delete_second,     "a:1"},
    {two_versions,          replace_second,    "a:9,1"},
    {one_more_than_is_kept, nothing,           "a:4,3,2"},
    {one_more_than_is_kept, delete_second,     "a:4,3,1"},
    {lone_marker,           nothing,           ""},
    {lone_marker,           write_and_delete,  "a:x,9,x"},
};
/* clang-format on */

static void run_against(void (*rival)(void), bool is_decided) {
    pass_time(2 * DAY_MS);
    interrupt_at(AFTER_SNAPSHOT, SNAPSHOTS_BEFORE_PAGE + is_decided, rival);
    run_lifecycle(LIFECYCLE_PAGE_ROWS);
    assert_interrupted();
}

NODE_TEST_TIMES(a_deletion_is_decided_again, 2) {
    for (size_t i = 0; i < G_N_ELEMENTS(races); i++) {
        races[i].prepare();
        run_against(races[i].rival, _i);
        const char *left = versions_text();
        ck_assert_msg(g_str_equal(left, races[i].left), "race %zu leaves '%s'", i, left);
        empty_bucket();
    }
}

static void abandoned_upload(void) {
    upload = create_upload("a");
    put_part(&upload, 1, SLICE("part"));
    set_rule(ENABLED, .upload_days = 1);
}

static void complete(void) {
    struct chosen_part part = choose_part(1, SLICE("part"));
    assert_ok(try_complete(upload, &part, 1));
}

NODE_TEST_TIMES(an_upload_that_is_completed_meanwhile_keeps_its_parts, 2) {
    abandoned_upload();
    run_against(complete, _i);
    collect_all();
    assert_object("a", SLICE("part"));
}

NODE_TEST_TIMES(an_upload_stays_open_if_its_rule_goes, 2) {
    abandoned_upload();
    run_against(delete_rules, _i);
    complete();
}
