/* Versions that come from another server, with their own ids and times. */
#include "keys/records/remote/remote_record.h"
#include "src/object/read/version_walk.h"
#include "tests/unit/support/versions.h"

#define UUID "3f2b1c9e-0d4a-4b6f-9a7e-5c8d2e1f0a3b"

enum {
    COUNT = 12
};

static struct original original_of(const char *text, uint64_t sequence) {
    struct original original = {.modified_ms = 1000, .md5 = fingerprint_of(SLICE("etag")).md5};
    assert_ok(version_id_adopt(slice_of(text), sequence, &original.id));
    return original;
}

static bool try_insert(struct original *original, struct slice bytes) {
    if (!bytes.ptr)
        return object_insert_marker(&node.objects, name_of("key"), NO_CAUSE, original, &problem);
    g_autoptr(attempt_t) attempt = begin_put("key", bytes);
    struct put request = {.fingerprint = fingerprint_of(bytes), .original = original};
    return attempt_finish(attempt, put_publish, &request, &problem);
}

static struct version_id as_typed(const struct version_id *id) {
    struct version_id parsed;
    assert_ok(version_id_parse(slice_of(version_id_text(*id).text), &parsed));
    return parsed;
}

/* Returns whether a version follows the marker. */
static bool find_next(const struct version_id *marker, struct version_id *out) {
    struct bucket bucket;
    struct list_query query = {.after = marker ? SLICE("key") : NO_SLICE};
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    g_autoptr(version_walk_t) walk = NULL;
    struct walked_version version;
    assert_ok(find_bucket(BUCKET, &bucket));
    assert_ok(version_walk_open(snapshot, &bucket, &query, marker, &walk, &problem));
    assert_ok(version_walk_next(walk, &version, &problem));
    *out = version.manifest.version;
    return version.key.ptr;
}

static int compare_newest_first(const void *a, const void *b) {
    return version_id_is_later(b, a) - version_id_is_later(a, b);
}

/* Few sequences give many ties. The ids are null, native, foreign, or foreign but like native. */
static struct original any_original(size_t number) {
    const char *format = number % 3 == 1 ? "foreign-version-%zu" : "%032zx";
    g_autofree char *text = g_strdup_printf(format, number);
    struct original original = original_of(number ? text : "null", any_below(4));
    if (number % 3 == 2)
        original.id = version_id_place(&original.id);
    return original;
}

NODE_TEST_TIMES(the_order_does_not_depend_on_which_version_came_first, 10) {
    set_versioning(VERSIONING_ENABLED);
    struct version_id ids[COUNT];
    size_t first = any_below(COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        struct original original = any_original((first + i) % COUNT);
        bool is_marker = any_below(3) == 0;
        assert_ok(try_insert(&original, is_marker ? NO_SLICE : noise((uint32_t)i, ONE_CHUNK)));
        ids[i] = original.id;
        if (!is_marker)
            assert_version("key", as_typed(&ids[i]), noise((uint32_t)i, ONE_CHUNK));
        ck_assert(!try_insert(&original, SLICE("again")));
        ck_assert_int_eq(problem.code, ERR_VERSION_EXISTS);
    }
    qsort(ids, COUNT, sizeof *ids, compare_newest_first);
    for (size_t i = 0; i < COUNT; i++) {
        struct version_id marker = as_typed(&ids[i]);
        struct version_id next;
        ck_assert(find_next(&marker, &next) == (i + 1 < COUNT));
        ck_assert(i + 1 == COUNT || version_id_equal(&next, &ids[i + 1]));
    }
    for (size_t i = 0; i < COUNT; i++) {
        struct head latest = find_version("key", NULL);
        ck_assert(version_id_equal(&latest.manifest.version, &ids[i]));
        ck_assert(latest.is_current == !head_is_marker(&latest));
        delete_version("key", as_typed(&ids[i]));
    }
    ck_assert_uint_eq(count_rows(FAMILY_FOREIGN_ID), 1);
    ck_assert_uint_eq(count_rows(FAMILY_VERSION) + count_rows(FAMILY_LINE), 0);
    ck_assert_uint_eq(bucket_counters(FAMILY_USAGE).fields[USAGE_BYTES], 0);
    assert_counts_match();
}

NODE_TEST(an_older_version_goes_below_a_local_one_and_keeps_its_time_and_etag) {
    enable_lock((struct default_retention){LOCK_COMPLIANCE, .days = 1});
    put("key", SLICE("local"));
    struct original original = original_of(UUID, version_sequence_at(1000));
    original.md5_parts = 3;
    assert_ok(try_insert(&original, SLICE("older")));
    assert_object("key", SLICE("local"));
    struct manifest manifest = find_version("key", &original.id).manifest;
    ck_assert_uint_eq(manifest.modified_ms, 1000);
    ck_assert(checksum_equal(&manifest.fingerprint.md5, &original.md5));
    ck_assert_uint_eq(manifest.fingerprint.md5_parts, 3);
    ck_assert_int_eq(manifest.attributes.lock.mode, LOCK_NONE);
}

NODE_TEST(a_local_version_goes_above_one_from_the_future) {
    set_versioning(VERSIONING_ENABLED);
    struct original original = original_of(UUID, VERSION_SEQUENCE_MAX + 1);
    ck_assert(!try_insert(&original, SLICE("future")));
    original.id.sequence--;
    assert_ok(try_insert(&original, SLICE("future")));
    put("key", SLICE("local"));
    assert_object("key", SLICE("local"));
}

NODE_TEST(a_null_version_is_replaced_only_on_request_and_never_while_locked) {
    put("key", SLICE("local"));
    struct original original = original_of("null", 5);
    ck_assert(!try_insert(&original, SLICE("other")));
    ck_assert_int_eq(problem.code, ERR_VERSION_EXISTS);
    original.replaces_null = true;
    assert_ok(try_insert(&original, SLICE("other")));
    assert_object("key", SLICE("other"));
    enable_lock((struct default_retention){0});
    assert_ok(try_set_lock("key", original.id, (struct lock){.hold = HOLD_ON}));
    ck_assert(!try_insert(&original, SLICE("third")));
    assert_object("key", SLICE("other"));
}

NODE_TEST(a_bucket_without_versioning_takes_no_id_and_no_marker) {
    struct original named = original_of(UUID, 5);
    struct original null = original_of("null", 5);
    ck_assert(!try_insert(&named, SLICE("bytes")));
    ck_assert(!try_insert(&null, NO_SLICE));
    ck_assert_int_eq(problem.code, ERR_BUCKET_STATE);
}

TEST(format_of_a_foreign_id_and_of_a_remote) {
    struct manifest manifest = {.version = {6, 7, "0123456789abcdef"}};
    assert_hex(manifest_encode(&scratch, &manifest),
               "01 00 00 00000000 00 00000000000000000000000000000000 06 07 000000000000000000"
               "10 30313233343536373839616263646566");
    struct remote_record remote = {1,          2,          SLICE("u"), SLICE("r"),
                                   SLICE("a"), SLICE("s"), SLICE("c")};
    assert_hex(remote_record_encode(&scratch, &remote), "01 01 02 0175 0172 0161 0173 0163");
}
