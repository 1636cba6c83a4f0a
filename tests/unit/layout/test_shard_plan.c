/* The geometry of a new extent, its drives, and how evenly those fill. */
#include "src/layout/drive_group.h"
#include "src/layout/shard_plan.h"
#include "tests/unit/layout/topologies.h"
#include "tests/unit/support/unit.h"

static const struct {
    const char *drives;
    size_t parity;
    struct geometry geometry;
    struct spread spread;
} plans[] = {
    {"u", 2, {1, 1}, {1, 1}},
    {"uu", 2, {1, 2}, {2, 2}},
    {"uuu", 2, {1, 3}, {3, 3}},
    {"uuu", 1, {2, 3}, {3, 3}},
    {"uuuu", 2, {2, 4}, {4, 4}},
    {"uuuuuu", 2, {4, 6}, {6, 6}},
    {"uuuuuu", 0, {1, 1}, {1, 1}},
    {"uuuuuuuuuuuu", 2, {8, 10}, {10, 10}},
    {"uuuuuuuuuuuuuuuu", 6, {8, 14}, {14, 14}},
    {"u u u", 2, {1, 3}, {1, 3}},
    {"u u u u", 4, {1, 4}, {1, 4}},
    {"uu uu uu", 2, {4, 6}, {2, 6}},
    {"uuuu uuuu uuuu", 2, {4, 6}, {2, 6}},
    {"uuuu u u", 2, {2, 4}, {2, 4}},
    {"uuuuuuuu 99999999", 2, {8, 10}, {5, 10}},
    {"99 uu uu uu uu uu uu uu uu uu uu uu", 2, {8, 10}, {1, 10}},
    {"uu uu|uu uu|uu uu", 2, {4, 6}, {1, 2}},
    {"u u u u u u u u|9 9 9 9 9 9", 2, {8, 10}, {1, 5}},
    {"uuuuu-", 2, {3, 5}, {5, 5}},
    {"uuuufd", 2, {2, 4}, {4, 4}},
    {"uuuu uuuu ----", 2, {2, 4}, {2, 4}},
    {"u u u|u u u|o o o", 2, {2, 4}, {1, 2}},
    {"uuuu ffff ----", 2, {2, 4}, {4, 4}},
    {"f-d", 2, {1, 0}, {0, 0}},
};

TEST_EACH(a_new_extent_is_as_cheap_and_as_spread_as_the_rules_allow, plans) {
    struct topology *topology = topology_from(plans[_i].drives, plans[_i].parity);
    for (uint64_t extent = 0; extent < 200; extent++) {
        struct shard_layout layout = shard_plan_new(topology, extent);
        ck_assert_uint_eq(layout.data_shards, plans[_i].geometry.data_shards);
        ck_assert_uint_eq(layout.count, plans[_i].geometry.count);
        struct drive_group holders = drive_group_of(topology, &layout);
        struct drive_group seen = {0};
        for (size_t i = 0; i < holders.count; i++) {
            const struct topology_drive *drive = holders.drives[i];
            ck_assert(topology_drive_takes_data(drive) && !drive_group_has(&seen, drive));
            drive_group_add(&seen, drive);
            struct spread near = drive_group_count_near(&holders, drive);
            ck_assert_uint_le(near.per_node, plans[_i].spread.per_node);
            ck_assert_uint_le(near.per_zone, plans[_i].spread.per_zone);
        }
    }
}

static const struct {
    const char *drives;
    size_t parity;
    bool wants_everything;
} appetites[] = {
    {"u", 2, false},   {"u u u", 2, false}, {"u u u", 1, true},
    {"uuuu", 2, true}, {"uf-o", 2, true},   {"uuud", 2, false},
};

TEST_EACH(everything_is_repacked_once_shards_cost_less_than_copies, appetites) {
    struct topology *topology = topology_from(appetites[_i].drives, appetites[_i].parity);
    ck_assert(shard_plan_wants_everything(topology) == appetites[_i].wants_everything);
}

TEST(the_order_of_the_drives_makes_no_difference) {
    const char *text = "123 45|6 789 12|34 56 7|8 9|1234";
    struct topology *topology = topology_from(text, 2);
    struct topology *shuffled = topology_from(text, 2);
    for (uint64_t extent = 0; extent < 2000; extent++) {
        struct topology_drive *other = &shuffled->drives[any_below(shuffled->count)];
        struct topology_drive first = shuffled->drives[0];
        shuffled->drives[0] = *other;
        *other = first;
        struct shard_layout want = shard_plan_new(topology, extent);
        struct shard_layout got = shard_plan_new(shuffled, extent);
        ck_assert_str_eq(layout_text(&got), layout_text(&want));
    }
}

enum {
    SAMPLES = 20000
};

/* In each of these, the rules allow every drive its share by weight. */
static const struct {
    const char *drives;
    double tolerance;
} mixes[] = {
    {"33344444444455", 0.02},
    {"22224444444488888888", 0.04},
    {"2246 2355 4433", 0.06},
    {"11 22 33 44 14 23 34 24 13 44 33 22 12 4 3 2", 0.05},
    {"1248 2355 4444 66 3333 177", 0.15},
    {"12 34 5|44 7|123 4 5", 0.08},
    {"22 33|24 3|123 2|1 2 4|5 5|33 2|4 4|3 2", 0.06},
};

TEST_EACH(unequal_drives_fill_in_proportion_to_their_weights, mixes) {
    struct topology *topology = topology_from(mixes[_i].drives, 2);
    double *shards = arena_new(&scratch, double, topology->count);
    double total_shards = 0;
    for (uint64_t extent = 0; extent < SAMPLES; extent++) {
        struct shard_layout layout = shard_plan_new(topology, extent);
        for (size_t i = 0; i < layout.count; i++)
            shards[layout.shards[i].drive - 1]++;
        total_shards += (double)layout.count;
    }
    double total_weight = 0;
    for (size_t i = 0; i < topology->count; i++)
        total_weight += (double)topology->drives[i].weight;
    for (size_t i = 0; i < topology->count; i++) {
        double fill = shards[i] / total_shards * total_weight / (double)topology->drives[i].weight;
        ck_assert_double_eq_tol(fill, 1, mixes[_i].tolerance);
    }
}

/* The last drive is the new one. Its node and zone gain a share too, and not all of that falls on
 * the new drive. */
static const struct {
    const char *drives;
    double moved_per_share;
} growths[] = {
    {"uuuuuuuuuuuuu", 1.001},
    {"4444888822226", 1.15},
    {"4444 4444 44448", 1.05},
    {"44 44 44 44 44 44 44 44 44 44 44 444", 1.2},
    {"4444 4444 4444 4444 4444 44444", 1.5},
    {"44 44 44|44 44 44|44 44 444", 1.3},
    {"44 44 44|44 44 44|44 44 44|44 44 44|44 44 44|44 44 44|44 44 444", 1.8},
};

TEST_EACH(a_new_drive_moves_little_more_than_its_share, growths) {
    struct topology *after = topology_from(growths[_i].drives, 2);
    struct topology *before = topology_from(growths[_i].drives, 2);
    before->count--;
    double moved = 0;
    double share = 0;
    for (uint64_t extent = 0; extent < SAMPLES; extent++) {
        struct shard_layout old = shard_plan_new(before, extent);
        struct shard_layout new = shard_plan_new(after, extent);
        struct drive_group holders = drive_group_of(after, &old);
        for (size_t i = 0; i < new.count; i++) {
            moved += !drive_group_has(&holders, topology_find(after, new.shards[i].drive));
            share += new.shards[i].drive == after->count;
        }
    }
    ck_assert_double_lt(moved / share, growths[_i].moved_per_share);
}
