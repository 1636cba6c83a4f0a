/* The next step for one extent, and what a commit still accepts. */
#include "src/layout/heal_plan.h"
#include "src/layout/shard_plan.h"
#include "tests/unit/layout/topologies.h"
#include "tests/unit/support/unit.h"

#define SIX "1 2 3 4 5 6"

/* A step is its action, a ! if it is needed, and the layout once all its moves have committed. */
static const struct {
    const char *why;
    const char *drives;
    size_t parity;
    size_t data_shards;
    const char *shards;
    const char *step;
} steps[] = {
    {"all is well", "uuuuuu", 2, 4, SIX, "nothing"},
    {"a full drive keeps its shard", "uuuuuf", 2, 4, SIX, "nothing"},
    {"damage is mended in place", "uuuuuu", 2, 4, "1 2! 3 4 5 6", "place! " SIX},
    {"on a full drive too", "ufuuuu", 2, 4, "1 2! 3 4 5 6", "place! " SIX},
    {"and while another is down", "uuuuu-", 2, 4, "1 2! 3 4 5 6", "place! " SIX},
    {"but not on one that is down", "u-uuuuu", 2, 4, "1 2! 3 4 5 6", "place! 1 7 3 4 5 6"},
    {"nor on a draining one", "uduuuuu", 2, 4, "1 2! 3 4 5 6", "place! 1 7 3 4 5 6"},
    {"a drive that is down is awaited", "uuuuu-u", 2, 4, SIX, "wait"},
    {"even by an extent without margin", "uuuu--uu", 2, 4, SIX, "wait"},
    {"one that is out is replaced", "uuuuuou", 2, 4, SIX, "place! 1 2 3 4 5 7"},
    {"as is one that is gone", "uuuuugu", 2, 4, SIX, "place! 1 2 3 4 5 7"},
    {"or draining", "uuuuudu", 2, 4, SIX, "place! 1 2 3 4 5 7"},
    {"a move is better than a dearer code", "fffuudu", 2, 4, SIX, "place! 1 2 3 4 5 7"},
    {"a shard stays in its node", "uou uou uu", 2, 4, "1 5 2 4 7 8", "place! 1 6 3 4 7 8"},
    {"without a spare it is recoded", "uuuuuo", 2, 4, SIX, "recode!"},
    {"also to end a drain", "uuuuud", 2, 4, SIX, "recode!"},
    {"a spare in a node with two is none", "uuu uu uo", 2, 4, "1 2 4 5 6 7", "recode!"},
    {"nor in such a zone", "u u u|u u|u o", 2, 4, "1 2 4 5 6 7", "recode!"},
    {"a spare that is down is awaited", "uuuuuo-", 2, 4, SIX, "wait"},
    {"unless nothing protects the extent", "uuuu-o", 2, 4, SIX, "recode!"},
    {"a recode must gain something", "ffffuo", 2, 4, SIX, "nothing"},
    {"a drain never costs protection", "fffuud", 2, 4, SIX, "nothing"},
    {"a sixth drive is used", "uuuuuu", 2, 3, "1 2 3 4 5", "recode"},
    {"but not while it is down", "uuuuu-", 2, 3, "1 2 3 4 5", "nothing"},
    {"nor to recode twice", "uuuuu-", 2, 2, "1 2 3 4", "wait"},
    {"a higher parity", "uuuuuu", 3, 4, SIX, "recode!"},
    {"a lower parity", "uuuuuu", 1, 4, SIX, "recode"},
    {"a third node ends crowding", "--f ff uu", 2, 4, SIX, "place! 1 2 7 4 5 6"},
    {"or a narrower code does", "uuu uuu u", 2, 4, "1 2 4 5 6 7", "recode!"},
    {"too few are up", "uuu--o", 2, 4, SIX, "wait"},
    {"drives that are out may return", "uuuooo", 2, 4, SIX, "wait"},
    {"gone and damaged ones do not", "uuuugg", 2, 4, "1! 2 3 4 5 6", "lost"},
    {"a lone copy is coded at once", "duuuuuu", 2, 1, "1", "recode!"},
    {"three copies are coded", "u u u u", 2, 1, "1 2 3", "recode"},
    {"a second drive gets a copy", "u u", 2, 1, "1", "place! 1 2"},
    {"even if only its own zone has room", "f uu|f|f", 1, 1, "1", "recode!"},
    {"a copy that is out is kept", "u u o", 2, 1, "1 2 3", "nothing"},
    {"one that is gone is dropped", "u u g", 2, 1, "1 2 3", "drop 1 2"},
    {"a drain ends by a drop", "d u u", 2, 1, "1 2 3", "drop! 2 3"},
    {"also that of a dead drive", "x u u", 2, 1, "1 2 3", "drop! 2 3"},
    {"but not while a copy is down", "d u -", 2, 1, "1 2 3", "wait"},
    {"nor while a spare is full", "d u u f", 2, 1, "1 2 3", "nothing"},
    {"the last copy stays", "d", 2, 1, "1", "nothing"},
    {"a surplus copy that is damaged goes", "u u f", 1, 1, "1 2 3!", "drop 1 2"},
};

static const char *take_step(const struct topology *topology, uint64_t extent,
                             struct shard_layout *layout) {
    static const char *const names[] = {"nothing", "wait", "place", "drop", "recode", "lost"};
    struct heal_step step = heal_plan_next(topology, extent, layout);
    for (struct heal_move *move = step.moves; move < step.moves + step.count; move++)
        ck_assert(step.action == HEAL_DROP
                      ? heal_plan_apply_drop(topology, layout, layout->shards[move->position].drive)
                      : heal_plan_apply_move(topology, layout, *move));
    return arena_printf(&scratch, "%s%s%s%s", names[step.action], step.is_needed ? "!" : "",
                        step.count ? " " : "", step.count ? layout_text(layout) : "");
}

TEST_EACH(healing_takes_the_most_urgent_step, steps) {
    struct topology *topology = topology_from(steps[_i].drives, steps[_i].parity);
    for (uint64_t extent = 0; extent < 20; extent++) {
        struct shard_layout layout = layout_from(steps[_i].data_shards, steps[_i].shards);
        const char *got = take_step(topology, extent, &layout);
        ck_assert_msg(g_str_equal(got, steps[_i].step), "%s: %s", steps[_i].why, got);
    }
}

static const struct {
    const char *why;
    const char *drives;
    size_t data_shards;
    const char *shards;
    struct heal_move move;
    const char *after; /* NULL if it is refused. */
} moves[] = {
    {"a move", "uuuuuuu", 4, SIX, {0, 7}, "7 2 3 4 5 6"},
    {"to a drive that it has filled", "uuuuuuf", 4, SIX, {0, 7}, "7 2 3 4 5 6"},
    {"to one that is down", "uuuuuu-", 4, SIX, {0, 7}, NULL},
    {"or draining", "uuuuuud", 4, SIX, {0, 7}, NULL},
    {"or gone", "uuuuuug", 4, SIX, {0, 7}, NULL},
    {"or has another shard", "uuuuuu", 4, "1! 2 3 4 5 6", {0, 2}, NULL},
    {"a third shard for a node", "ou uu uuu", 4, SIX, {0, 7}, NULL},
    {"or for a zone", "o u|u u|u u u", 4, SIX, {0, 7}, NULL},
    {"within a node that has two", "uu uu uuu", 4, SIX, {5, 7}, "1 2 3 4 5 7"},
    {"a second for a node, with one down", "- u u u u uu", 4, SIX, {1, 7}, NULL},
    {"a further shard of a code", "uuuuuuu", 4, SIX, {6, 7}, NULL},
    {"a further copy", "u u u", 1, "1", {9, 3}, "1 3"},
    {"a copy too many", "u u u u", 1, "1 2 3", {3, 4}, NULL},
};

TEST_EACH(a_move_commits_only_if_it_is_still_safe, moves) {
    struct topology *topology = topology_from(moves[_i].drives, 2);
    struct shard_layout layout = layout_from(moves[_i].data_shards, moves[_i].shards);
    bool is_applied = heal_plan_apply_move(topology, &layout, moves[_i].move);
    ck_assert_msg(is_applied == (moves[_i].after != NULL), "%s", moves[_i].why);
    struct shard_layout want =
        layout_from(moves[_i].data_shards, is_applied ? moves[_i].after : moves[_i].shards);
    ck_assert_str_eq(layout_text(&layout), layout_text(&want));
    for (size_t i = 0; i < layout.count; i++)
        ck_assert_uint_eq(layout.shards[i].crc, want.shards[i].crc);
}

static const struct {
    const char *why;
    const char *drives;
    size_t data_shards;
    const char *shards;
    const char *after; /* Drive 1 is dropped. NULL if that is refused. */
} drops[] = {
    {"a fourth copy", "u u u u", 1, "2 1 3 4", "2 3 4"},
    {"while another is down", "u u u -", 1, "1 2 3 4", NULL},
    {"or damaged", "u u u u", 1, "1 2 3 4!", NULL},
    {"the only one on its node", "u uuu u", 1, "1 2 3 4", NULL},
    {"one that has gone already", "u u u u", 1, "2 3 4", NULL},
    {"one that is out and may be needed", "o u u", 1, "1 2 3", NULL},
    {"the last that can be read", "d u", 1, "1 2!", NULL},
    {"a shard of a code", "guuuuu", 2, SIX, NULL},
};

TEST_EACH(a_copy_is_dropped_only_if_it_is_still_surplus, drops) {
    struct topology *topology = topology_from(drops[_i].drives, 2);
    struct shard_layout layout = layout_from(drops[_i].data_shards, drops[_i].shards);
    bool is_applied = heal_plan_apply_drop(topology, &layout, 1);
    ck_assert_msg(is_applied == (drops[_i].after != NULL), "%s", drops[_i].why);
    ck_assert_str_eq(layout_text(&layout), is_applied ? drops[_i].after : drops[_i].shards);
}

static void settle(const struct topology *topology, uint64_t extent, struct shard_layout *layout) {
    for (int step = 0; !g_str_equal(take_step(topology, extent, layout), "nothing"); step++)
        ck_assert_int_lt(step, 5);
}

static const struct {
    const char *whole;
    const char *broken;
} outages[] = {
    {"uuuuuuuuuuuu", "uuouuuuuuuuu"},
    {"u u u u u u u u u u u u", "u o u u u u u u o u u u"},
    {"uuu uuu uuu", "uou uuu uuo"},
};

TEST_EACH(shards_return_to_the_drives_that_still_have_their_files, outages) {
    struct topology *whole = topology_from(outages[_i].whole, 2);
    struct topology *broken = topology_from(outages[_i].broken, 2);
    for (uint64_t extent = 0; extent < 200; extent++) {
        struct shard_layout first = shard_plan_new(whole, extent);
        struct shard_layout layout = first;
        settle(broken, extent, &layout);
        ck_assert(protection_covers(protection_of(broken, &layout), protection_of(whole, &first)));
        settle(whole, extent, &layout);
        ck_assert_str_eq(layout_text(&layout), layout_text(&first));
    }
}

TEST(a_new_drive_relieves_a_store_that_is_full) {
    struct topology *before = topology_from("uuuuuuuuuu", 2);
    struct topology *full = topology_from("ffffffffffu", 2);
    struct topology *relieved = topology_from("uuuuuuuuuuf", 2);
    size_t moved = 0;
    for (uint64_t extent = 0; extent < 1100; extent++) {
        struct shard_layout layout = shard_plan_new(before, extent);
        moved += g_str_has_prefix(take_step(full, extent, &layout), "place ");
        ck_assert_str_eq(take_step(relieved, extent, &layout), "nothing");
    }
    ck_assert_double_eq_tol((double)moved, 1000, 40);
}

static const struct {
    const char *why;
    const char *drives;
    size_t data_shards;
    const char *fresh; /* It is to replace 4+2 on the first six drives. */
    bool is_accepted;
} replacements[] = {
    {"a narrower code", "uuuuuo", 3, "1 2 3 4 5", true},
    {"one with a drive that has failed since", "uuuuuu-", 5, SIX " 7", false},
    {"less parity", "uuuuuu", 1, "1 2", false},
    {"also while a drive is down", "uuuuu-", 1, "1 2", false},
    {"but not once it is out", "uuuuuo", 1, "1 2", true},
    {"one that a node's loss would destroy", "uu uu uuu", 2, "1 5 6 7", false},
    {"one that cannot be read", "ggguuu-", 1, "7", false},
};

TEST_EACH(a_recode_commits_only_if_it_is_still_as_safe, replacements) {
    struct shard_layout old = layout_from(4, SIX);
    struct shard_layout fresh = layout_from(replacements[_i].data_shards, replacements[_i].fresh);
    ck_assert_msg(heal_plan_may_replace(topology_from(replacements[_i].drives, 2), &old, &fresh) ==
                      replacements[_i].is_accepted,
                  "%s", replacements[_i].why);
}
