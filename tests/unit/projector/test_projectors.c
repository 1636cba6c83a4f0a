#include "raft/state/feed_reader.h"
#include "src/projector/folders.h"
#include "src/projector/log_consumer.h"
#include "src/projector/processors.h"
#include "tests/unit/support/client.h"

#define FOLDERS (&processors[PROJECTOR_FOLDERS])

TEST(no_view_has_two_writers) {
    family_set written = kind_rights[PROCESSOR_COMMAND].writes;
    for (const struct processor *each = processors; each < processors + PROCESSORS; each++) {
        ck_assert_msg(!(each->views & written), "%s shares a view", each->name);
        ck_assert_msg(!(each->views & ~kind_rights[each->kind].writes),
                      "%s has a view beyond its kind", each->name);
        written |= each->views;
    }
}

enum access {
    GET,
    READ,
    SET,
    DELETE,
    SUM,
    APPEND,
};

/* clang-format off */
static const struct {
    const char *why;
    enum processor_id processor;
    enum access access;
    enum family family;
    bool is_allowed;
} accesses[] = {
    {"a sync projector gets settings",           PROJECTOR_EVENTS,  GET,    FAMILY_DOCUMENT, true},
    {"but no user's keys",                       PROJECTOR_EVENTS,  GET,    FAMILY_ACCESS_KEY, false},
    {"and reads no range",                       PROJECTOR_EVENTS,  READ,   FAMILY_DOCUMENT, false},
    {"it writes its view",                       PROJECTOR_USAGE,   SUM,    FAMILY_USAGE,    true},
    {"but not another's",                        PROJECTOR_USAGE,   APPEND, FAMILY_MESSAGE,  false},
    {"and no record",                            PROJECTOR_USAGE,   DELETE, FAMILY_MANIFEST, false},
    {"an async projector reads its view",        PROJECTOR_FOLDERS, READ,   FAMILY_FOLDER,   true},
    {"and sets it",                              PROJECTOR_FOLDERS, SET,    FAMILY_FOLDER,   true},
    {"but merged writes hold no sum",            PROJECTOR_FOLDERS, SUM,    FAMILY_FOLDER,   false},
    {"it sees no record, which may be newer",    PROJECTOR_FOLDERS, GET,    FAMILY_MANIFEST, false},
    {"and cannot move its offset",               PROJECTOR_FOLDERS, SET,    FAMILY_OFFSET,   false},
    {"a query gets a view",                      QUERY_FOLDERS,     GET,    FAMILY_FOLDER,   true},
    {"and writes nothing",                       QUERY_FOLDERS,     SET,    FAMILY_FOLDER,   false},
};
/* clang-format on */

static bool try_access(struct projection *projection, enum access access, struct slice key) {
    g_autoptr(scan_t) scan = NULL;
    switch (access) {
    case GET:
        return projection_get(projection, key, &(struct slice){0}, &problem);
    case READ:
        return projection_read(projection, (struct key_range){key, key_after(&scratch, key)}, &scan,
                               &problem);
    case SET:
        return projection_set(projection, key, EMPTY_VALUE, &problem);
    case DELETE:
        return projection_delete(projection, key, &problem);
    case SUM:
        return projection_sum(projection, key, &(struct counters){{1}}, &problem);
    default:
        return projection_append(projection, key, EMPTY_VALUE, &problem);
    }
}

NODE_TEST(a_breach_fails_and_leaves_no_intent) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++) {
        AUTO_TXN intents = {0};
        AUTO_MERGED_WRITES merged_writes = {0};
        const struct processor *processor = &processors[accesses[i].processor];
        struct projection projection = {
            processor, snapshot, &scratch, &intents,
            .merged_writes = processor->kind == PROCESSOR_ASYNC ? &merged_writes : NULL};
        bool is_done = try_access(&projection, accesses[i].access,
                                  key_of(&scratch, accesses[i].family, SLICE("x")));
        ck_assert_msg(is_done == accesses[i].is_allowed, "%s", accesses[i].why);
        ck_assert_msg(is_done || (!intents.writes && strstr(problem.cause, "may not")), "%s",
                      accesses[i].why);
    }
}

NODE_TEST(a_read_cannot_run_on_into_another_family) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    struct projection projection = {&processors[QUERY_FOLDERS], snapshot, .arena = &scratch};
    struct scan *scan;
    assert_fails(projection_read(&projection,
                                 (struct key_range){family_prefix(FAMILY_FOLDER), STORE_KEYS_END},
                                 &scan, &problem),
                 ERR_INTERNAL);
}

static bool meddle(struct decision *decision, const struct bucket *bucket,
                   const struct head *version G_GNUC_UNUSED, void *context G_GNUC_UNUSED,
                   struct error *err G_GNUC_UNUSED) {
    txn_delete(decision->txn, key_of(decision->arena, FAMILY_USAGE, bucket->scope));
    return true;
}

NODE_TEST(a_command_that_writes_a_view_fails_whole) {
    put("key", SLICE("x"));
    struct object_deletion deletion = {&node.objects, name_of("key"), .check = meddle};
    assert_fails(object_delete(&deletion, &problem), ERR_INTERNAL);
    assert_object("key", SLICE("x"));
}

static struct lag lag_of(const struct processor *projector) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    struct lag lag;
    assert_ok(log_consumer_read_lag(snapshot, projector, &lag, &problem));
    return lag;
}

/* Returns whether it has more to do. */
static bool step(const struct processor *projector) {
    bool has_more;
    assert_ok(log_consumer_step(&node.objects, projector, &has_more, &problem));
    return has_more;
}

static struct folder_summary summary_of(const char *path) {
    struct folder_report report;
    assert_ok(folders_report(&node.objects, &(struct folder_query){BUCKET, .path = slice_of(path)},
                             &scratch, &report, &problem));
    return report.total.summary;
}

NODE_TEST(many_changes_are_one_commit) {
    for (int i = 0; i < 20; i++)
        put(arena_printf(&scratch, "a/%d", i), SLICE("xy"));
    ck_assert_uint_eq(lag_of(FOLDERS).changes, 20);
    uint64_t index = cluster_progress(node.cluster).index;
    ck_assert(!step(FOLDERS) && !step(FOLDERS));
    ck_assert_uint_eq(cluster_progress(node.cluster).index, index + 1);
    ck_assert_uint_eq(summary_of("a/").bytes, 40);
}

static const char *deep_key(int number) {
    GString *key = g_string_new(NULL);
    for (int depth = 0; depth < FOLDER_DEPTH_MAX; depth++)
        g_string_append_printf(key, "%030d/", number);
    return arena_take(&scratch, key).ptr;
}

NODE_TEST(full_merged_writes_are_flushed_and_a_restart_goes_on_from_it) {
    for (int i = 0; i < 20; i++)
        put(deep_key(i), SLICE("x"));
    ck_assert(step(FOLDERS));
    uint64_t left = lag_of(FOLDERS).changes;
    ck_assert(left > 0 && left < 20);
    node_restart();
    ck_assert_uint_eq(summary_of("").objects, 20);
    ck_assert_uint_eq(count_rows(FAMILY_FOLDER), 1 + 20 * FOLDER_DEPTH_MAX);

    assert_ok(bucket_delete(&node.objects, BUCKET, 0, true, &problem));
    ck_assert(step(FOLDERS));
    ck_assert_uint_eq(lag_of(FOLDERS).changes, 1);
    node_restart();
    assert_ok(log_consumer_catch_up(&node.objects, FOLDERS, &problem));
    ck_assert_uint_eq(count_rows(FAMILY_FOLDER), 0);
}

NODE_TEST(merged_writes_are_flushed_before_a_read_of_their_range) {
    put("a/x", SLICE("x"));
    assert_ok(bucket_delete(&node.objects, BUCKET, 0, true, &problem));
    ck_assert(step(FOLDERS));
    ck_assert_uint_eq(count_rows(FAMILY_FOLDER), 2);
    ck_assert(!step(FOLDERS));
    ck_assert_uint_eq(count_rows(FAMILY_FOLDER), 0);
}

/* Stands for a new leader that gets there first. */
static bool let_a_rival_in(struct projection *projection, const struct change_record *change,
                           struct error *err) {
    step(FOLDERS);
    put("a/later", SLICE("x"));
    step(FOLDERS);
    return folders_take_change(projection, change, err);
}

NODE_TEST(merged_writes_on_an_old_offset_do_not_commit) {
    put("a/first", SLICE("x"));
    struct processor deposed = *FOLDERS;
    deposed.take_change = let_a_rival_in;
    step(&deposed);
    ck_assert_uint_eq(lag_of(FOLDERS).changes, 0);
    ck_assert_uint_eq(summary_of("a/").objects, 2);
}

static bool fail_on_bad(struct projection *projection G_GNUC_UNUSED,
                        const struct change_record *change, struct error *err) {
    return !slice_is(change->key, "bad") || error_set(err, ERR_CORRUPT, "bad");
}

NODE_TEST(the_log_is_trimmed_behind_the_slowest_and_a_failure_is_not_skipped) {
    const struct processor all[] = {*FOLDERS,
                                    {"slow", PROCESSOR_ASYNC, .take_change = fail_on_bad}};
    put("good", SLICE("x"));
    step(&all[1]);
    put("bad", SLICE("x"));
    put("next", SLICE("x"));
    step(&all[0]);
    bool has_more;
    assert_fails(log_consumer_step(&node.objects, &all[1], &has_more, &problem), ERR_CORRUPT);
    assert_ok(log_consumer_trim(node.cluster, all, 2, &has_more, &problem));
    ck_assert_uint_eq(lag_of(&all[1]).changes, 2);
    ck_assert_uint_eq(lag_of(&all[0]).kept_changes, 2);
    ck_assert_uint_eq(count_rows(FAMILY_CHANGE), 1 + 2);
}

NODE_TEST(positions_rise_within_a_commit_and_when_the_clock_goes_back) {
    struct slice feed_key = key_of(&scratch, FAMILY_MESSAGE, SLICE("f"));
    AUTO_TXN txn = {0};
    txn_append(&txn, feed_key, SLICE("one"));
    txn_append(&txn, feed_key, SLICE("two"));
    txn_set_position(&txn, SLICE("position"));
    uint64_t first = (commit(&txn).commit_ts >> 16) * 1000000;
    assert_same_bytes(read_row(feed_entry_key(&scratch, feed_key, first)).value, SLICE("one"));
    assert_same_bytes(read_row(SLICE("position")).value, number_encode(&scratch, first + 1));
    set_wall_clock(START_MS - DAY_MS);
    commit(&txn);
    struct feed_mark tail;
    assert_ok(feed_mark_decode(read_row(feed_key).value, &tail, &problem));
    ck_assert(tail.position >= first + 3 && tail.count == 4 && tail.bytes == 12);
    ck_assert_uint_eq(count_rows(FAMILY_MESSAGE), 1 + 4);
}
