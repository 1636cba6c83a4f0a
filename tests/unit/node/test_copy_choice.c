#include "src/node/copies/copy_choice.h"
#include "src/node/copies/log_position.h"
#include "tests/unit/support/unit.h"

enum {
    DATA_DEVICE = 9
};

static const struct {
    const char *why;
    size_t wanted;
    struct copy_candidate drives[3];
    drive_mask want;
} picks[] = {
    {"the emptiest come first",
     2,
     {{1, 1, .free_bytes = 5}, {2, 2, .free_bytes = 1}, {3, 3, .free_bytes = 7}},
     0xa},
    {"there may be too few", 5, {{1, .device = 1}, {2, .device = 2}, {3, .device = 3}}, 0xe},
    {"none may be wanted", 0, {{1, .device = 1}, {2, .device = 2}, {3, .device = 3}}, 0},
    {"the data folder's disk comes last",
     2,
     {{1, DATA_DEVICE, .free_bytes = 9}, {2, .device = 2}, {3, .device = 2}},
     0xc},
    {"two copies avoid one disk",
     2,
     {{1, 1, .free_bytes = 9}, {2, 1, .free_bytes = 8}, {3, .device = 3}},
     0xa},
    {"a current copy stays",
     1,
     {{1, 1, .free_bytes = 9}, {2, 2, .is_current = true}, {3, 3, .is_resumable = true}},
     0x4},
    {"a copy is resumed rather than made",
     1,
     {{1, 1, .free_bytes = 9}, {2, .device = 2}, {3, 3, .is_resumable = true}},
     0x8},
    {"a copy moves to a disk of its own",
     2,
     {{1, 1, .is_current = true}, {2, 1, .is_current = true}, {3, .device = 3}},
     0xa},
};

TEST_EACH(copies_go_where_they_fail_apart, picks) {
    ck_assert_msg(copy_choice_pick(picks[_i].drives, 3, picks[_i].wanted, DATA_DEVICE) ==
                      picks[_i].want,
                  "%s", picks[_i].why);
}

static const struct {
    const char *why;
    struct copy_age age;
    bool want;
} ages[] = {
    {"a small state waits for a MiB", {KIB, KIB, MIB, 1}, false},
    {"and no longer", {KIB, KIB, MIB + 1, 1}, true},
    {"a large one waits for half its size", {8 * MIB, 8 * MIB, 4 * MIB, 1}, false},
    {"and no longer", {8 * MIB, 8 * MIB, 4 * MIB + 1, 1}, true},
    {"rows that compress well still cost a scan", {MIB, 160 * MIB, 9 * MIB, 1}, false},
    {"entries are bounded whatever their size", {GIB, GIB, 64 * MIB, 1000001}, true},
};

TEST_EACH(a_state_is_renewed_in_proportion_to_the_writes, ages) {
    ck_assert_msg(copy_choice_is_renewal_due(ages[_i].age) == ages[_i].want, "%s", ages[_i].why);
}

TEST(positions_go_by_era_then_segment_then_frames) {
    static const struct log_position rising[] = {
        {0, 0, 0}, {0, 1, 9}, {0, 2, 1}, {0, 2, 2}, {1, 1, 1}};
    for (size_t a = 0; a < G_N_ELEMENTS(rising); a++)
        for (size_t b = 0; b < G_N_ELEMENTS(rising); b++)
            ck_assert(log_position_is_before(rising[a], rising[b]) == (a < b));
}
