/* When a lone node may leave out the scan of its counts. */
#include "src/placement/repair/lone_check.h"
#include "tests/unit/support/chunks.h"

static struct lone_check begin_check(void) {
    const struct roster *roster = cluster_roster(node.cluster);
    arena_on_release(&scratch, (GDestroyNotify)roster_unref, (void *)roster);
    return lone_check_begin(node.objects.replicas, roster);
}

static void scan(bool has_found_all) {
    struct lone_check check = begin_check();
    lone_check_end(&check, has_found_all);
}

static bool is_current(uint64_t interval_ms) {
    struct lone_check check = begin_check();
    return lone_check_time_left_ms(&check, interval_ms) > 0;
}

static void find_damage(void) {
    struct chunk chunk = some_chunk(1);
    anchor(chunk);
    damage_record(chunk, 100);
    ck_assert(!chunk_is_readable(&chunk.sha));
}

NODE_TEST(a_clean_scan_holds_across_a_restart_for_one_interval) {
    anchor(some_chunk(1));
    ck_assert(!is_current(HOUR_MS));
    scan(true);
    node_restart();
    ck_assert(is_current(HOUR_MS));
    ck_assert(!is_current(0));
    scan(false);
    ck_assert(!is_current(HOUR_MS));
}

NODE_TEST(damage_calls_for_a_scan_even_after_a_restart) {
    scan(true);
    find_damage();
    node_restart();
    ck_assert(!is_current(HOUR_MS));
}

NODE_TEST(a_scan_during_which_damage_is_found_does_not_count) {
    struct lone_check check = begin_check();
    find_damage();
    lone_check_end(&check, true);
    ck_assert(!is_current(HOUR_MS));
}

NODE_TEST(a_rebuilt_index_calls_for_a_scan) {
    scan(true);
    lose_index();
    ck_assert(!is_current(HOUR_MS));
}
