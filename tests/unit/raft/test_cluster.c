/* The replicated state as a whole: durability, handlers, the clock and the length of the log. */
#include <glib/gstdio.h>

#include "keys/schema/hlc.h"
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/power.h"

#define COUNTER SLICE("counter")
#define YEAR_MS (365 * DAY_MS)

static uint64_t read_counter(void) {
    uint64_t value;
    assert_ok(number_decode(read_row(COUNTER).value, &value, &problem));
    return value;
}

/* A sum shows an entry that is lost, and one that is applied twice. */
static void add_one(struct slice ballast) {
    AUTO_TXN txn = {0};
    txn_sum(&txn, COUNTER, number_encode(&scratch, 1));
    txn_set(&txn, SLICE("ballast"), ballast);
    ck_assert_int_eq(commit(&txn).verdict, TXN_COMMITTED);
}

static const enum survivors crashes[] = {ONLY_SYNCED, NEWEST_LOGS_TOO, ALL_WRITTEN};

POWER_TEST_TIMES(what_was_acknowledged_survives_a_crash_once, G_N_ELEMENTS(crashes)) {
    put("inline", SLICE("small"));
    put("large", noise(1, 3 * MIB));
    put("deleted", noise(2, ONE_CHUNK));
    delete_key("deleted");
    for (uint64_t round = 1; round <= 2; round++) {
        add_one(EMPTY_VALUE);
        cut_power(crashes[_i]);
        ck_assert_uint_eq(read_counter(), round);
    }
    assert_object("inline", SLICE("small"));
    assert_object("large", noise(1, 3 * MIB));
    assert_no_object("deleted");
    assert_counts_match();
}

static bool decide_increment(struct decision *decision, void *context G_GNUC_UNUSED,
                             struct error *err) {
    struct row row;
    uint64_t value;
    if (!decision_read(decision, COUNTER, &row, err) || !number_decode(row.value, &value, err))
        return false;
    txn_set(decision->txn, COUNTER, number_encode(decision->arena, value + 1));
    return true;
}

static void increment(void) {
    struct error err;
    ck_assert_msg(cluster_transact(node.cluster, decide_increment, NULL, &err), "%s", err.cause);
}

NODE_TEST(a_failed_check_reruns_the_handler_on_a_fresh_snapshot) {
    interrupt_at(AFTER_SNAPSHOT, 0, increment);
    increment();
    ck_assert_uint_eq(read_counter(), 2);
}

NODE_TEST(tasks_that_collide_in_one_entry_all_commit) {
    struct task tasks[20] = {0};
    cluster_transact_each(node.cluster, decide_increment, tasks, G_N_ELEMENTS(tasks));
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        ck_assert(tasks[i].succeeded);
    ck_assert_uint_eq(read_counter(), G_N_ELEMENTS(tasks));
}

NODE_TEST(a_handler_that_writes_nothing_commits_nothing) {
    uint64_t index = cluster_progress(node.cluster).index;
    delete_key("absent");
    ck_assert_uint_eq(cluster_progress(node.cluster).index, index);
}

static uint64_t commit_time(void) {
    add_one(EMPTY_VALUE);
    return cluster_progress(node.cluster).commit_ts;
}

POWER_TEST(time_never_goes_back_with_the_wall_clock) {
    set_wall_clock(START_MS + 100 * YEAR_MS);
    uint64_t ahead_ts = commit_time();
    ck_assert_uint_ge(hlc_to_ms(ahead_ts), START_MS + 100 * YEAR_MS);
    set_wall_clock(0);
    uint64_t now_ts = cluster_now(node.cluster);
    ck_assert_uint_gt(now_ts, ahead_ts);
    uint64_t later_ts = commit_time();
    ck_assert_uint_ge(later_ts, now_ts);
    cut_power(ONLY_SYNCED);
    ck_assert_uint_gt(cluster_now(node.cluster), later_ts);
}

static void collect_a_century_ahead(void) {
    pass_time(100 * YEAR_MS);
    collect_all();
    set_wall_clock(START_MS);
}

NODE_TEST(a_clock_far_ahead_and_then_back_costs_no_data) {
    struct slice bytes = noise(1, SEVERAL_BATCHES);
    put("before", noise(2, ONE_CHUNK));
    struct attempt *attempt = begin_put("during", bytes);
    interrupt_at(AFTER_SNAPSHOT, 0, collect_a_century_ahead);
    assert_ok(finish_put(attempt, bytes, (struct conditions){0}));
    assert_interrupted();
    node_restart();
    put("after", noise(3, ONE_CHUNK));
    assert_object("before", noise(2, ONE_CHUNK));
    assert_object("during", bytes);
    assert_object("after", noise(3, ONE_CHUNK));
}

NODE_TEST(space_still_returns_after_a_clock_was_far_ahead) {
    node.collector->grace_ms = 0;
    collect_a_century_ahead();
    put("key", noise(1, ONE_CHUNK));
    delete_key("key");
    run_pass(PASS_SWEEP);
    assert_nothing_left();
}

/* The log is trimmed in the background, so this writes until it has been. Returns the number of
 * entries. */
static uint64_t write_until_log_is_trimmed(void) {
    struct slice ballast = noise(1, 256 * KIB);
    uint64_t entries = 0;
    while (entries < 100 || folder_bytes(node_path("raft")) > 16 * MIB) {
        ck_assert_msg(entries < 2000, "the log is never trimmed");
        add_one(ballast);
        entries++;
    }
    return entries;
}

POWER_TEST(trimming_bounds_the_log_and_drops_only_what_is_synced) {
    uint64_t entries = write_until_log_is_trimmed();
    cut_power(ONLY_SYNCED);
    ck_assert_uint_eq(read_counter(), entries);
    add_one(EMPTY_VALUE);
    node_restart();
    ck_assert_uint_eq(read_counter(), entries + 1);
}

/* The second trim needs the timer, since it is not yet due when its entry is applied. */
NODE_TEST(an_idle_node_trims_its_log) {
    for (uint64_t round = 1; round <= 2; round++) {
        add_one(noise(1, 5 * MIB));
        while (folder_bytes(node_path("raft")) > MIB)
            g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
    node_restart();
    ck_assert_uint_eq(read_counter(), 2);
}

static void replace_part(const char *name, const char *backup) {
    tree_remove(node_path(name));
    ck_assert_int_eq(g_rename(arena_printf(&scratch, "%s/%s", backup, name), node_path(name)), 0);
}

/* More than once, since a refused start must not mend the mismatch by growing the log. */
static void assert_refused(const char *reason) {
    for (int i = 0; i < 3; i++) {
        ck_assert(!node_open());
        ck_assert_msg(strstr(problem.cause, reason), "%s", problem.cause);
        node_close();
    }
}

POWER_TEST(a_log_that_ends_before_the_metadata_is_refused) {
    const char *backup = power_image(node.folder, ALL_WRITTEN);
    add_one(EMPTY_VALUE);
    node_close();
    replace_part("raft", backup);
    assert_refused("the metadata has applied entry");
}

POWER_TEST(metadata_that_ends_before_the_log_starts_is_refused) {
    const char *backup = power_image(node.folder, ALL_WRITTEN);
    write_until_log_is_trimmed();
    node_close();
    replace_part("meta", backup);
    assert_refused("the log starts after");
}

NODE_TEST(an_emptied_log_is_refused) {
    node_close();
    tree_remove(node_path("raft"));
    ck_assert_int_eq(g_mkdir(node_path("raft"), 0700), 0);
    assert_refused("it is empty");
}

static const char *const vital_parts[] = {"meta", "raft", "packs"};

NODE_TEST_TIMES(a_missing_folder_is_refused_and_not_made_anew, G_N_ELEMENTS(vital_parts)) {
    node_close();
    tree_remove(node_path(vital_parts[_i]));
    ck_assert(!node_open());
    ck_assert_msg(strstr(problem.cause, vital_parts[_i]), "%s", problem.cause);
}

NODE_TEST(the_log_of_another_node_is_refused) {
    node_close();
    node.peers = peers_new(&(struct hello){.node_id = NODE_ID + 1}, NULL);
    struct cluster_settings settings = {
        .folder = node.folder, .peers = node.peers, .wall_ms = clock_wall_ms};
    struct cluster *cluster;
    assert_fails(cluster_open(&settings, &cluster, &problem), ERR_MEMBERSHIP);
}
