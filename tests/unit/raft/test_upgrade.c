/* The store's format level: who holds it back, and what a node does before it acts on it. */
#include "raft/membership/upgrade.h"
#include "tests/unit/support/node.h"

#define GAUGES_OF(newest, held, marked) \
    { \
        [GAUGE_FORMAT_NEWEST] = (newest), [GAUGE_FORMAT_HELD] = (held), \
        [GAUGE_FORMAT_MARKED] = (marked) \
    }

static const struct {
    const char *why;
    struct peer_status member;
    enum upgrade_standing want;
} members[] = {
    {"what a member said before it went down may be out of date",
     {.gauges = GAUGES_OF(2, 0, 2)},
     STANDING_DOWN},
    {"the first release says nothing of formats", {.is_up = true}, STANDING_TOO_OLD},
    {"a hold counts even in a marked folder",
     {.is_up = true, .gauges = GAUGES_OF(2, 1, 2)},
     STANDING_HOLDING},
    {"an older binary could still open the folder",
     {.is_up = true, .gauges = GAUGES_OF(2, 0, 1)},
     STANDING_WILLING},
    {"a later build reads this level too",
     {.is_up = true, .gauges = GAUGES_OF(3, 0, 2)},
     STANDING_MARKED},
};

TEST_EACH(a_members_standing_follows_from_its_gauges, members) {
    ck_assert_msg(upgrade_standing_of(&members[_i].member, FORMAT_2) == members[_i].want, "%s",
                  members[_i].why);
}

static void create_held_node(void) {
    node.holds_format = true;
    node_create();
}

#define HELD_NODE_TEST(name) \
    TEST_WITH(name, .runs = 1, .set_up = create_held_node, .tear_down = node_close)

HELD_NODE_TEST(a_feature_is_refused_with_the_node_that_holds_it_back) {
    assert_ok(upgrade_require(node.cluster, FORMAT_1, "This", &problem));
    assert_fails(upgrade_require(node.cluster, FORMAT_2, "This", &problem), ERR_FORMAT_HELD);
    ck_assert_str_eq(error_message(&problem),
                     "This needs format 2, held back by node 0000000000000007 (--hold-format).");
    ck_assert_ptr_null(read_row(FORMAT_KEY).value.ptr);

    node.holds_format = false;
    node_restart();
    assert_ok(upgrade_require(node.cluster, FORMAT_2, "This", &problem));
}

static bool fail_to_mark(void *context G_GNUC_UNUSED, enum format_level level G_GNUC_UNUSED,
                         struct error *err) {
    return error_code(err, ERR_DISK_FULL);
}

HELD_NODE_TEST(the_level_stays_while_a_folder_cannot_be_marked) {
    struct format_settings *settings = &cluster_format_state(node.cluster)->settings;
    peers_set_gauge(node.peers, GAUGE_FORMAT_HELD, false);
    settings->mark = fail_to_mark;
    upgrade_advance(node.cluster);
    ck_assert_uint_eq(cluster_format(node.cluster), FORMAT_1);

    settings->mark = NULL;
    upgrade_advance(node.cluster);
    ck_assert_uint_eq(cluster_format(node.cluster), FORMAT_2);
}

NODE_TEST(a_hold_does_not_lower_the_level) {
    node.holds_format = true;
    node_restart();
    ck_assert_uint_eq(cluster_format(node.cluster), FORMAT_2);
}
