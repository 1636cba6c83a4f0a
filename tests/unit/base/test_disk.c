/* The reserve and the ballast. */
#include "src/base/io/file.h"
#include "src/node/folder/ballast.h"
#include "tests/unit/support/client.h"

static uint64_t free_bytes(const char *folder) {
    struct disk_space space;
    assert_ok(disk_measure(folder, &space, &problem));
    return space.free_bytes;
}

NODE_TEST(the_last_batch_of_an_upload_respects_the_reserve) {
    struct slice bytes = noise(1, ONE_CHUNK);
    struct attempt *attempt = begin_put("key", bytes);
    node.storage.reserve.reserve_bytes = 2 * free_bytes(node.folder);
    assert_fails(finish_put(attempt, bytes, (struct conditions){0}), ERR_DISK_FULL);
    ck_assert_uint_eq(pack_disk_bytes(), 0);
}

NODE_TEST(what_other_uploads_hold_counts_against_the_reserve) {
    size_t held_bytes = 4 * free_bytes(node.folder);
    node.storage.budget.limit = 2 * held_bytes;
    struct lease others;
    assert_ok(budget_lease(&node.storage.budget, held_bytes, held_bytes, &others, &problem));
    assert_fails(replicas_require_room(node.objects.replicas, &problem), ERR_DISK_FULL);
    lease_release(&others);
    assert_ok(replicas_require_room(node.objects.replicas, &problem));
}

static const struct {
    const char *why;
    uint64_t free_bytes;
    bool exists;
    bool is_wanted;
} ballast_cases[] = {
    {"a roomy disk needs none", 4 * GIB, false, false},
    {"it is made as the reserve comes near", 2 * GIB, false, true},
    {"it does not take from the reserve", GIB, false, false},
    {"it stays below the reserve", 100 * MIB, true, true},
    {"it stays when a little is freed", 4 * GIB, true, true},
    {"it goes when much is freed", 6 * GIB, true, false},
    {"it goes when the disk is full", MIB, true, false},
};

TEST_EACH(the_ballast_is_kept_only_near_a_full_disk, ballast_cases) {
    bool is_wanted = ballast_is_wanted(ballast_cases[_i].exists, ballast_cases[_i].free_bytes, GIB);
    ck_assert_msg(is_wanted == ballast_cases[_i].is_wanted, "%s", ballast_cases[_i].why);
}

TEST(the_ballast_takes_space_and_gives_it_back) {
    const char *folder = temp_path(".");
    assert_ok(ballast_adjust(folder, free_bytes(folder) - GIB, true, &problem));
    ck_assert_uint_eq(folder_bytes(folder), BALLAST_BYTES);
    assert_ok(ballast_adjust(folder, 0, true, &problem));
    ck_assert_uint_eq(folder_bytes(folder), 0);
}
