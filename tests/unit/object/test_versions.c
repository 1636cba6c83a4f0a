/* Versions: races on one key, batches of deletes, and what versions share. */
#include "src/object/read/damaged_objects.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/versions.h"

enum {
    VERSIONS = 3,
    PAIRS = VERSIONS * VERSIONS,
};

static struct version_id ids[VERSIONS + 1];
static size_t rivals_choice;

static struct slice body(size_t number) {
    return noise((uint32_t)number, ONE_CHUNK);
}

static void put_versions(void) {
    set_versioning(VERSIONING_ENABLED);
    for (size_t i = 0; i < VERSIONS; i++)
        ids[i] = put_version("key", body(i));
}

static void add_marker(void) {
    delete_key("key");
    ids[VERSIONS] = latest_id("key");
}

static void delete_chosen(void) {
    delete_version("key", ids[rivals_choice]);
}

static void put_another(void) {
    put("key", body(9));
}

static void assert_usage(uint64_t objects, uint64_t versions) {
    assert_interrupted();
    ck_assert_uint_eq(bucket_counters(FAMILY_USAGE).fields[USAGE_OBJECTS], objects);
    ck_assert_uint_eq(bucket_counters(FAMILY_USAGE).fields[USAGE_VERSIONS], versions);
    ck_assert_uint_eq(count_rows(FAMILY_MANIFEST), objects);
    ck_assert_uint_eq(count_rows(FAMILY_VERSION), versions);
}

static void assert_all_can_go(void) {
    assert_counts_match();
    while (find_version("key", NULL).versionstamp != VERSIONSTAMP_ABSENT)
        delete_version("key", latest_id("key"));
    collect_all();
    assert_nothing_left();
}

NODE_TEST_TIMES(of_two_racing_deletes_each_takes_its_own_version, PAIRS) {
    size_t own_choice = (size_t)_i / VERSIONS;
    rivals_choice = (size_t)_i % VERSIONS;
    put_versions();
    interrupt_at(AFTER_SNAPSHOT, 0, delete_chosen);
    delete_version("key", ids[own_choice]);
    assert_usage(1, own_choice == rivals_choice);
    collect_all();
    size_t newest = 0;
    for (size_t i = 0; i < VERSIONS; i++) {
        if (i == own_choice || i == rivals_choice)
            continue;
        assert_version("key", ids[i], body(i));
        newest = i;
    }
    assert_object("key", body(newest));
    assert_all_can_go();
}

NODE_TEST(removing_a_marker_does_not_bring_back_a_version_that_went_meanwhile) {
    put_versions();
    add_marker();
    rivals_choice = 2;
    interrupt_at(AFTER_SNAPSHOT, 0, delete_chosen);
    delete_version("key", ids[VERSIONS]);
    assert_usage(1, 1);
    assert_object("key", body(1));
    assert_all_can_go();
}

NODE_TEST(removing_a_marker_does_not_bury_a_put_that_came_meanwhile) {
    put_versions();
    add_marker();
    interrupt_at(AFTER_SNAPSHOT, 0, put_another);
    delete_version("key", ids[VERSIONS]);
    assert_usage(1, VERSIONS);
    assert_object("key", body(9));
    assert_all_can_go();
}

NODE_TEST(a_put_keeps_the_version_that_a_removed_marker_has_uncovered) {
    put_versions();
    add_marker();
    rivals_choice = VERSIONS;
    struct attempt *attempt = begin_put("key", body(9));
    interrupt_at(AFTER_SNAPSHOT, 0, delete_chosen);
    assert_ok(finish_put(attempt, body(9), (struct conditions){0}));
    assert_usage(1, VERSIONS);
    assert_object("key", body(9));
    assert_version("key", ids[2], body(2));
    assert_all_can_go();
}

NODE_TEST(a_create_fails_if_a_removed_marker_has_uncovered_a_version) {
    put_versions();
    add_marker();
    rivals_choice = VERSIONS;
    struct attempt *attempt = begin_put("key", body(9));
    interrupt_at(AFTER_SNAPSHOT, 0, delete_chosen);
    assert_fails(finish_put(attempt, body(9), (struct conditions){.if_none_match = SLICE("*")}),
                 ERR_PRECONDITION);
    assert_object("key", body(2));
    assert_all_can_go();
}

static void enable_versioning(void) {
    set_versioning(VERSIONING_ENABLED);
}

NODE_TEST(a_put_that_loses_to_the_enabling_of_versioning_overwrites_nothing) {
    struct version_id null = put_version("key", body(0));
    struct attempt *attempt = begin_put("key", body(1));
    interrupt_at(AFTER_SNAPSHOT, 0, enable_versioning);
    assert_ok(finish_put(attempt, body(1), (struct conditions){0}));
    assert_usage(1, 1);
    assert_version("key", null, body(0));
    assert_all_can_go();
}

NODE_TEST(a_bucket_is_not_deleted_over_a_marker_that_came_meanwhile) {
    enable_versioning();
    interrupt_at(AFTER_SNAPSHOT, 0, add_marker);
    assert_fails(bucket_delete(&node.objects, BUCKET, 0, false, &problem), ERR_BUCKET_NOT_EMPTY);
    assert_usage(0, 1);
}

NODE_TEST(a_batch_deletes_in_order_and_answers_for_each_version) {
    put_versions();
    put("other", body(7));
    assert_ok(try_set_lock("key", ids[1], (struct lock){.hold = HOLD_ON}));
    const char *keys[] = {"key", "key", "other", "key", "key", "key"};
    const struct version_id *versions[] = {&ids[2], &ids[1], NULL, &ids[2], NULL, &ids[0]};
    struct object_deletion *deletions =
        arena_new(&scratch, struct object_deletion, G_N_ELEMENTS(keys));
    struct task tasks[G_N_ELEMENTS(keys)];
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        deletions[i] = (struct object_deletion){&node.objects, .name = name_of(keys[i])};
        deletions[i].name.version = versions[i];
        tasks[i] = (struct task){.context = &deletions[i]};
    }
    object_delete_each(&node.objects, tasks, G_N_ELEMENTS(tasks));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        ck_assert_ptr_eq(tasks[i].context, &deletions[i]);
        ck_assert_int_eq(tasks[i].succeeded, i != 1);
        ck_assert_int_eq(deletions[i].is_marker, versions[i] == NULL);
    }
    ck_assert_int_eq(tasks[1].err.code, ERR_ACCESS_DENIED);
    assert_usage(0, 4);
    assert_version("key", ids[1], body(1));
}

NODE_TEST(versions_share_their_chunks) {
    enable_versioning();
    struct slice bytes = noise(1, MIB);
    struct version_id first = put_version("key", bytes);
    uint64_t stored_bytes = chunk_store_stats(node.chunk_store).stored_bytes;
    put("key", bytes);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).stored_bytes, stored_bytes);
    struct slice edited = arena_join(&scratch, SLICE("a new first line\n"), bytes);
    put("key", edited);
    ck_assert_uint_lt(chunk_store_stats(node.chunk_store).stored_bytes, stored_bytes * 3 / 2);
    ck_assert_uint_eq(bucket_counters(FAMILY_USAGE).fields[USAGE_BYTES], 2 * MIB + edited.len);
    delete_version("key", first);
    collect_all();
    assert_object("key", edited);
    assert_all_can_go();
}

static void note_damage(const struct damaged_object *object, void *context) {
    g_string_append_printf(context, "%.*s %s;", SLICE_ARGS(object->key),
                           object->is_open_upload ? "open" : version_id_text(object->version).text);
    ck_assert_uint_eq(object->missing_bytes, ONE_CHUNK);
}

NODE_TEST(damage_is_reported_for_each_version_that_has_the_chunk) {
    put("first", body(1));
    put_versions();
    struct version_id again = put_version("key", body(1));
    add_marker();
    struct upload_name upload = create_upload("key");
    put_part(&upload, 1, body(1));
    force_unlink(chunk_of(body(1)));
    g_autoptr(GString) report = g_string_new(NULL);
    assert_ok(damage_list(&node.objects, note_damage, report, &problem));
    ck_assert_str_eq(report->str,
                     arena_printf(&scratch, "first null;key %s;key %s;key open;",
                                  version_id_text(ids[1]).text, version_id_text(again).text));
}

NODE_TEST(deleting_the_latest_moves_the_start_of_searches_past_its_row) {
    put_versions();
    add_marker();
    delete_key("key");
    struct slice line = key_of(&scratch, FAMILY_LINE, find_version("key", NULL).scope);
    for (size_t left = VERSIONS; left > 0; left--) {
        delete_version("key", latest_id("key"));
        struct counters counters;
        assert_ok(counters_decode(read_row(line).value, &counters, &problem));
        ck_assert_uint_eq(counters.fields[LINE_LAST_SEQUENCE], ids[left].sequence);
        ck_assert_uint_eq(latest_id("key").sequence, ids[left].sequence);
    }
    assert_all_can_go();
}
