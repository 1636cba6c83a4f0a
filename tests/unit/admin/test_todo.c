#include "src/admin/verdict/todo_cluster.h"
#include "src/admin/verdict/todo_store.h"
#include "tests/unit/support/unit.h"

/* The one item that is expected. With a NULL text, none is. */
struct wanted {
    const char *tone;
    const char *text;
    const char *command;
};

static void assert_has(const json_t *todo, struct wanted wanted) {
    g_autofree char *all = json_dumps(todo, 0);
    ck_assert_msg(json_array_size(todo) == (wanted.text != NULL), "%s", all);
    if (!wanted.text)
        return;
    const json_t *item = json_array_get(todo, 0);
    ck_assert_msg(strstr(json_string_value(json_object_get(item, "text")), wanted.text), "%s", all);
    ck_assert_str_eq(json_string_value(json_object_get(item, "tone")), wanted.tone);
    ck_assert_pstr_eq(json_string_value(json_object_get(item, "command")), wanted.command);
}

/* clang-format off */
#define DRIVE(kind, free) {.id = 9, .state = DRIVE_STATE_##kind, .path = "/mnt/a b", .size_bytes = 1000, .free_bytes = (free)}

/* Each row says how the first of three nodes differs from the others, which are well. */
static const struct {
    struct wanted wanted;
    bool is_down;
    bool is_remote;
    bool is_at_old_format;
    enum gauge gauge;
    uint64_t value;
    int64_t clock_offset_ms;
    struct scrub_status scrub;
    struct drive_entry drive;
} nodes[] = {
    {{NULL},                                                                 .drive = DRIVE(OK, 50)},
    {{"bad",  "is down",                 "talus admin node list"},           .is_down = true, .gauge = GAUGE_IS_FULL, .value = 1},
    {{"bad",  "is full",                 "talus admin drive list"},          .gauge = GAUGE_IS_FULL, .value = 1, .drive = DRIVE(FULL, 0)},
    {{"warn", "is nearly full",          "talus admin drive list"},          .gauge = GAUGE_IS_NEARLY_FULL, .value = 1, .drive = DRIVE(OK, 9)},
    {{"warn", "/mnt/a b is nearly full", "talus admin drive list"},          .drive = DRIVE(OK, 49)},
    {{"bad",  "has failed",              "talus admin drive replace '/mnt/a b'"}, .drive = DRIVE(FAILED, 0)},
    {{"bad",  "on node 0000",            "talus admin drive list"},          .drive = DRIVE(FAILED, 0), .is_remote = true},
    {{"warn", "stalled",                 "talus admin drive list"},          .gauge = GAUGE_IS_STALLED, .value = 1},
    {{"bad",  "lacks 3 chunks",          "talus admin damage"},              .gauge = GAUGE_UNRECOVERABLE, .value = 3},
    {{"bad",  "failed its scrub",        "talus admin scrub status"},        .scrub = {.has_failed = true}},
    {{"warn", "1 damaged chunk in",      "talus admin scrub run"},           .scrub = {.damaged_chunks = 1}},
    {{NULL},                                                                 .gauge = GAUGE_FORMAT_HELD, .value = 1},
    {{"warn", "--hold-format",           "talus admin node list"},           .gauge = GAUGE_FORMAT_HELD, .value = 1, .is_at_old_format = true},
    {{"warn", "older release",           "talus admin node list"},           .gauge = GAUGE_FORMAT_NEWEST, .is_at_old_format = true, .is_remote = true},
    {{NULL},                                                                 .clock_offset_ms = 60000},
    {{"warn", "is 5m behind",            NULL},                              .clock_offset_ms = -299990},
    {{"bad",  "same TALUS_MASTER_KEY",   "talus admin master-key status"},   .gauge = GAUGE_MASTER_KEY, .value = 77},
    {{"warn", "rotation",                "talus admin master-key status"},   .gauge = GAUGE_OLD_MASTER_KEY, .value = 77},
    {{"warn", "cluster secret",          "talus admin cluster-secret status"}, .gauge = GAUGE_OLD_CLUSTER_SECRET, .value = 77},
};

static const struct {
    struct wanted wanted;
    const char *status; /* With ' for ". */
} statuses[] = {
    {{NULL},                                                             "{'version': '1'}"},
    {{"bad",  "index is damaged. Wait.", "talus admin damage"},          "{'damaged_stores': [{'store': 'index', 'advice': 'Wait.'}]}"},
    {{"bad",  "No key.",            "talus admin master-key status"},    "{'master_key_problem': 'No key.'}"},
    {{"warn", "so rules wait",      "talus admin resume"},               "{'paused': {'waiting': 'rules'}}"},
    {{"warn", "One disk.",          "talus admin drive list"},           "{'warnings': ['One disk.']}"},
    {{NULL},                                                             "{'gc': {'failures_in_a_row': 2, 'grace_seconds': 3600, 'queue_oldest_age_seconds': 10800}}"},
    {{"warn", "failed 3 times",     "talus admin gc run"},               "{'gc': {'failures_in_a_row': 3, 'queue_oldest_age_seconds': 14400}}"},
    {{"warn", "deleted 4h ago",     "talus admin gc status"},            "{'gc': {'grace_seconds': 3600, 'queue_oldest_age_seconds': 14400}}"},
    {{NULL},                                                             "{'gc': {'backup_holds': 1, 'queue_oldest_age_seconds': 14400}}"},
    {{NULL},                                                             "{'replication': [{'remote': 'far', 'pending': 9, 'lag_seconds': 3599}]}"},
    {{"warn", "far is 1h behind",   "talus admin replication status"},   "{'replication': [{'remote': 'far', 'lag_seconds': 3600}]}"},
    {{"warn", "for 2 versions",     "talus admin replication status"},   "{'replication': [{'remote': 'far', 'failed': 2}]}"},
    {{"warn", "held up: no answer", "talus admin replication status"},   "{'replication': [{'remote': 'far', 'trouble': 'no answer'}]}"},
    {{NULL},                                                             "{'imports': [{'remote': 'old', 'waiting_for': null}]}"},
    {{"warn", "met 1 problem.",     "talus admin import report old"},    "{'imports': [{'remote': 'old', 'problem_count': 1}]}"},
    {{"warn", "held up: no answer", "talus admin import report old"},    "{'imports': [{'remote': 'old', 'waiting_for': 'no answer'}]}"},
};

static const struct {
    struct wanted wanted;
    struct store_view view;
} stores[] = {
    {{NULL},                                             {.now_ms = DAY_MS, .certificate_ends_ms = 8 * DAY_MS}},
    {{"warn", "certificate ends",  NULL},                {.now_ms = DAY_MS, .certificate_ends_ms = 7 * DAY_MS}},
    {{"bad",  "certificate ended", NULL},                {.now_ms = DAY_MS, .certificate_ends_ms = DAY_MS}},
    {{"bad",  "cannot be read",    "talus admin damage"}, {.has_unreadable_data = true}},
    {{"warn", "clock has jumped",  NULL},                {.doubts_clock = true}},
    {{"warn", "extent 10 has no",  "talus admin damage"}, {.doubtful_file = "extent 10 has no row"}},
};
/* clang-format on */

TEST_EACH(a_fault_of_one_node_makes_one_item, nodes) {
    struct member members[3];
    g_autofree struct member_view *views = g_new0(struct member_view, 3);
    for (size_t i = 0; i < 3; i++) {
        members[i] = (struct member){.id = i + 1, .state = MEMBER_ACTIVE};
        views[i].member = &members[i];
        views[i].peer.is_up = true;
        views[i].peer.gauges[GAUGE_FORMAT_NEWEST] = FORMAT_NEWEST;
        views[i].peer.gauges[GAUGE_MASTER_KEY] = GAUGED_NONE;
    }
    views[0].is_own = !nodes[_i].is_remote;
    views[0].peer.is_up = !nodes[_i].is_down;
    views[0].peer.gauges[nodes[_i].gauge] = nodes[_i].value;
    views[0].peer.clock_offset_ms = nodes[_i].clock_offset_ms;
    views[0].scrub = nodes[_i].scrub;
    views[0].drives.count = 1;
    views[0].drives.entries[0] = nodes[_i].drive;
    enum format_level format = nodes[_i].is_at_old_format ? FORMAT_OLDEST : FORMAT_NEWEST;
    json_auto_t *todo = json_array();
    todo_add_cluster(todo, &(struct cluster_view){format, 3, views});
    assert_has(todo, nodes[_i].wanted);
}

TEST_EACH(a_trouble_in_the_status_makes_one_item, statuses) {
    g_autofree char *text = g_strdelimit(g_strdup(statuses[_i].status), "'", '"');
    json_auto_t *status = json_loads(text, 0, NULL);
    ck_assert_ptr_nonnull(status);
    json_auto_t *todo = json_array();
    todo_add_from_status(todo, status);
    assert_has(todo, statuses[_i].wanted);
}

TEST_EACH(a_trouble_of_the_store_makes_one_item, stores) {
    json_auto_t *todo = json_array();
    todo_add_store(todo, &stores[_i].view);
    assert_has(todo, stores[_i].wanted);
}

TEST(what_is_urgent_comes_first) {
    json_auto_t *todo = json_array();
    ck_assert_int_eq(todo_worst_tone(todo), TONE_GOOD);
    todo_add(todo, TONE_WARN, NULL, "2");
    ck_assert_int_eq(todo_worst_tone(todo), TONE_WARN);
    todo_add(todo, TONE_BAD, NULL, "0");
    todo_add(todo, TONE_WARN, NULL, "3");
    todo_add(todo, TONE_BAD, NULL, "1");
    ck_assert_int_eq(todo_worst_tone(todo), TONE_BAD);
    for (size_t i = 0; i < 4; i++)
        ck_assert(*json_string_value(json_object_get(json_array_get(todo, i), "text")) ==
                  "0123"[i]);
}
