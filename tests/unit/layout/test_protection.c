/* Which failures an extent survives, and which a store promises. */
#include "src/layout/protection.h"
#include "tests/unit/layout/topologies.h"
#include "tests/unit/support/unit.h"

static void assert_protection(struct protection got, struct protection want, const char *why) {
    ck_assert_msg(got.drives == want.drives && got.nodes == want.nodes && got.zones == want.zones,
                  "%s: %d, %d, %d", why, got.drives, got.nodes, got.zones);
}

static const struct {
    const char *why;
    const char *drives;
    size_t data_shards;
    const char *shards;
    struct protection now;
    struct protection expected;
} extents[] = {
    {"one node", "uuuuuu", 4, "1 2 3 4 5 6", {2, 0, 0}, {2, 0, 0}},
    {"two shards a node", "uu uu uu", 4, "1 2 3 4 5 6", {2, 1, 0}, {2, 1, 0}},
    {"one a node, two a zone", "u u|u u|u u", 4, "1 2 3 4 5 6", {2, 2, 1}, {2, 2, 1}},
    {"the fullest node decides", "uuu u u u", 4, "1 2 3 4 5 6", {2, 0, 0}, {2, 0, 0}},
    {"copies", "u|u|u", 1, "1 2 3", {2, 2, 2}, {2, 2, 2}},
    {"full and draining drives count", "f d u", 1, "1 2 3", {2, 2, 0}, {2, 2, 0}},
    {"one that is down is expected", "u- uu uu", 4, "1 2 3 4 5 6", {1, 0, 0}, {2, 1, 0}},
    {"one that is out is not", "uo uu uu", 4, "1 2 3 4 5 6", {1, 0, 0}, {1, 0, 0}},
    {"nor one that is gone", "u u g", 1, "1 2 3", {1, 1, 0}, {1, 1, 0}},
    {"nor a damaged shard", "u u u", 1, "1 2! 3", {1, 1, 0}, {1, 1, 0}},
    {"too few", "u--u", 3, "1 2 3 4", {-1, -1, -1}, {1, 0, 0}},
    {"none", "u", 1, "", {-1, -1, -1}, {-1, -1, -1}},
};

TEST_EACH(an_extent_survives_what_its_worst_failures_leave, extents) {
    struct topology *topology = topology_from(extents[_i].drives, 2);
    struct shard_layout layout = layout_from(extents[_i].data_shards, extents[_i].shards);
    assert_protection(protection_of(topology, &layout), extents[_i].now, extents[_i].why);
    assert_protection(protection_expected(topology, &layout), extents[_i].expected,
                      extents[_i].why);
}

static const struct {
    const char *drives;
    size_t parity;
    struct protection promised;
    struct protection reachable;
} stores[] = {
    {"u", 2, {0, 0, 0}, {0, 0, 0}},      {"uu", 2, {1, 0, 0}, {1, 0, 0}},
    {"uuuuuu", 3, {3, 0, 0}, {3, 0, 0}}, {"uu uu", 2, {2, 0, 0}, {2, 0, 0}},
    {"u u u", 2, {2, 1, 0}, {2, 1, 0}},  {"u u|u", 2, {2, 1, 0}, {2, 1, 0}},
    {"u|u|u", 2, {2, 1, 1}, {2, 1, 1}},  {"u|u|u", 0, {0, 0, 0}, {0, 0, 0}},
    {"u|f|-", 2, {2, 1, 1}, {1, 1, 1}},  {"uuu|o|-", 2, {2, 1, 1}, {2, 0, 0}},
    {"u|u|d", 2, {1, 0, 0}, {1, 0, 0}},  {"d", 2, {0, 0, 0}, {0, 0, 0}},
};

TEST_EACH(a_store_promises_as_much_as_it_has_the_drives_for, stores) {
    struct topology *topology = topology_from(stores[_i].drives, stores[_i].parity);
    assert_protection(protection_promised(topology), stores[_i].promised, stores[_i].drives);
    assert_protection(protection_reachable(topology), stores[_i].reachable, stores[_i].drives);
}
