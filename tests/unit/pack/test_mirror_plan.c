/* Which drives a pack's mirrors go to, and when a pack is healed. */
#include "src/pack/mirror_plan.h"
#include "tests/unit/support/unit.h"

enum {
    A = 1 << 1,
    B = 1 << 2,
    C = 1 << 3,
    D = 1 << 4,
    ALL = A | B | C | D,
};

/* The node has the drives A to D, and the pack lies on `present`. */
static const struct {
    const char *why;
    size_t wanted;
    drive_mask present;
    bool is_unhealed;
    bool is_due;
    drive_mask damaged, awaited, out, full, draining;
} cases[] = {
    {"it has its copies", 3, A | B | C, false, false, .damaged = 0},
    {"it has more than are wanted", 1, A | B, false, false, .damaged = 0},
    {"more copies are wanted now", 2, A, true, true, .damaged = 0},
    {"a drive that it does not use is out", 3, A | B | C, false, false, .out = D},
    {"its drive may return", 3, A | B | C, true, false, .awaited = A},
    {"its drive is out", 3, A | B | C, true, true, .out = A},
    {"no more drives are left than it has", 3, A | B | C, true, false, .out = A | D},
    {"two copies are better than one", 3, A | B | C, true, true, .out = A | B},
    {"a mirror is damaged", 3, A | B | C, true, true, .damaged = B},
    {"a full drive still counts", 3, A | B | C, false, false, .full = A},
    {"its drive is draining", 3, A | B | C, true, true, .draining = A},
    {"a drain would cost a copy", 3, A | B | C, true, false, .draining = A, .full = D},
    {"the operator leaves two drives", 3, A | B | C, true, true, .draining = A | D},
    {"it lies in the data folder", 3, BUILT_IN_BIT, true, true, .damaged = 0},
    {"every drive is full", 3, BUILT_IN_BIT, true, false, .full = ALL},
};

TEST_EACH(a_pack_is_healed_when_that_helps_and_waiting_does_not, cases) {
    drive_mask sound = (BUILT_IN_BIT | ALL) & ~cases[_i].awaited & ~cases[_i].out;
    drive_mask active = ALL & ~cases[_i].draining;
    struct drive_view view = {
        .wanted_copies = cases[_i].wanted,
        .existing = BUILT_IN_BIT | ALL,
        .sound = sound,
        .awaited = cases[_i].awaited,
        .active = active,
        .draining = BUILT_IN_BIT | cases[_i].draining,
        .roomy = active & sound & ~cases[_i].full,
    };
    struct pack_mirrors mirrors = {
        .on = {cases[_i].present, .whole = cases[_i].present & ~cases[_i].damaged},
        .live_bytes = 1};
    ck_assert_msg(mirror_plan_is_unhealed(&view, &mirrors) == cases[_i].is_unhealed &&
                      mirror_plan_is_due(&view, &mirrors) == cases[_i].is_due,
                  "%s", cases[_i].why);
    mirrors.live_bytes = 0;
    ck_assert(!mirror_plan_is_unhealed(&view, &mirrors) && !mirror_plan_is_due(&view, &mirrors));
}

TEST(records_do_not_move_to_the_data_folder_while_their_drives_wait) {
    struct drive_view view = {3, BUILT_IN_BIT | ALL, .sound = BUILT_IN_BIT | ALL,
                              .active = BUILT_IN_BIT, .roomy = BUILT_IN_BIT};
    struct pack_mirrors mirrors = {.on = {A | B | C, .whole = A | B}, .live_bytes = 1};
    ck_assert_uint_eq(mirror_plan_least_width(&view, &mirrors), 2);
    ck_assert(!mirror_plan_is_due(&view, &mirrors));
}

TEST(full_drives_and_neighbours_are_chosen_last) {
    const struct mirror_candidate candidates[] = {{1, GIB, 7, false, 0.9},
                                                  {2, GIB, 7, false, 0.8},
                                                  {3, MIB, 8, false, 0.1},
                                                  {4, GIB, 9, true, 1}};
    const drive_mask want[] = {0, A, A | C, A | B | C, ALL, ALL};
    for (size_t width = 0; width < G_N_ELEMENTS(want); width++)
        ck_assert_uint_eq(mirror_plan_choose(candidates, 4, width), want[width]);
}

TEST(a_drive_gets_packs_in_proportion_to_its_free_space) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t on_larger = 0;
    for (size_t i = 0; i < 10000; i++) {
        struct mirror_candidate candidates[] = {{1, MIB, .luck = 1 - g_rand_double(random)},
                                                {2, 3 * MIB, .luck = 1 - g_rand_double(random)}};
        on_larger += mirror_plan_choose(candidates, 2, 1) == B;
    }
    ck_assert(on_larger > 7300 && on_larger < 7700);
}
