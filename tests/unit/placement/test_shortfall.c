/* What the status learns of lost protection between two passes of repair. */
#include "src/placement/repair/extent_census.h"
#include "tests/unit/support/chunks.h"
#include "tests/unit/support/nodes.h"

static void create_three(void) {
    nodes_create(3, 3);
}

#define SHORTFALL_TEST(name) \
    TEST_WITH(name, .runs = 1, .set_up = create_three, .tear_down = nodes_close)

static uint64_t applied_index(void) {
    return cluster_progress(replicas_of(0)->cluster).index;
}

static uint64_t missed_index_on(size_t position) {
    return shortfall_missed_index(replicas_of(position)->cluster, read_roster());
}

static void await_peers(void) {
    eventually(!replicas_find_down(replicas_of(0), read_roster()));
}

static int drives_survived_on(size_t position, uint64_t census_index) {
    return shortfall_lower(replicas_of(position)->cluster, read_roster(), census_index,
                           (struct protection){2, 1, 0})
        .drives;
}

static void note_extent(int drives) {
    write_roster(read_roster());
    shortfall_note_extent(&replicas_of(0)->shortfall, replicas_of(0)->cluster,
                          (struct protection){drives, 0, 0});
}

SHORTFALL_TEST(a_missed_write_still_counts_when_its_writer_is_down) {
    await_peers();
    uint64_t index = applied_index();
    eventually(!replicas_find_down(replicas_of(1), read_roster()));
    nodes_catch_up();
    replicas_note_degraded_write(replicas_of(1));
    eventually(missed_index_on(0) >= index);
    stop_node(1);
    ck_assert_uint_ge(missed_index_on(0), index);
}

SHORTFALL_TEST(a_node_that_goes_down_casts_no_doubt_on_the_others) {
    await_peers();
    replicas_refresh_shortfall(replicas_of(0));
    uint64_t before = missed_index_on(0);
    ck_assert_uint_eq(before, applied_index());
    write_roster(read_roster());
    stop_node(2);
    replicas_note_degraded_write(replicas_of(0));
    replicas_refresh_shortfall(replicas_of(0));
    ck_assert_uint_eq(missed_index_on(0), before);
}

SHORTFALL_TEST(the_weakest_extent_counts_until_a_census_has_seen_it) {
    await_peers();
    uint64_t before = applied_index();
    note_extent(0);
    note_extent(1);
    ck_assert_int_eq(drives_survived_on(0, before), 0);
    eventually(drives_survived_on(1, before) == 0);
    ck_assert_int_eq(drives_survived_on(0, applied_index()), 2);
}

SHORTFALL_TEST(a_draining_node_that_goes_down_is_taken_off) {
    struct roster *roster = read_roster();
    roster->members[roster->count++] = (struct member){7, MEMBER_DRAINING, .weight = 1};
    struct node_report reports[] = {{.is_up = true}, {.is_up = true}, {.is_up = true}, {0}};
    g_autofree struct topology *topology = topology_new(roster, reports);
    struct extent_census census = {.least = {2, 1, 0}};
    ck_assert_int_eq(extent_census_protection(&census, topology).drives, 1);
}
