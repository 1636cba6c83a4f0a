/* What collection does for the speed of clients. */
#include "gc/client_load.h"
#include "gc/sweep/tombstone_ranges.h"
#include "src/base/thread/pace.h"
#include "tests/unit/support/node.h"

static unsigned questions;

static bool yields_once(void *context G_GNUC_UNUSED) {
    return ++questions < 2;
}

static void work_and_rest(void) {
    clock_sleep(5);
    pace_rest();
}

TEST(work_rests_only_within_a_pace_and_while_it_must_yield) {
    work_and_rest();
    pace_begin(100, yields_once, NULL);
    work_and_rest();
    ck_assert_uint_eq(questions, 0);
    pace_begin(1, yields_once, NULL);
    work_and_rest();
    ck_assert_uint_eq(questions, 2);
    pace_end();
    work_and_rest();
    ck_assert_uint_eq(questions, 2);
}

static bool may_delay_after(unsigned steps) {
    static struct client_load client_load;
    for (unsigned i = 0; i < steps; i++)
        client_load_count_step(node.cluster);
    client_load.sampled_at_ms = clock_monotonic_ms() - SECOND_MS;
    return client_load_may_delay(&client_load, node.cluster);
}

NODE_TEST(collection_makes_way_for_busy_clients_unless_a_disk_is_nearly_full) {
    ck_assert(client_load_may_delay(&(struct client_load){0}, node.cluster));
    ck_assert(!may_delay_after(10));
    ck_assert(may_delay_after(10000));
    ck_assert(!may_delay_after(0));
    peers_set_gauge(node.peers, GAUGE_IS_NEARLY_FULL, true);
    ck_assert(!may_delay_after(10000));
}

static struct slice manifest_key(size_t number) {
    struct slice name = slice_of(arena_printf(&scratch, "%08zu", number));
    struct slice bucket = scope_bucket(&scratch, BUCKET, 1);
    return key_of(&scratch, FAMILY_MANIFEST, scope_object(&scratch, bucket, name));
}

static const struct {
    const char *why;
    size_t deleted_every;
    size_t deleted_count;
    bool is_compacted;
} burials[] = {
    {"a run of deletes is compacted", 1, 4000, true},
    {"too few are not worth it", 1, 100, false},
    {"nor are a few among many live rows", 10, 4000, false},
};

TEST_EACH(deleted_rows_are_compacted_once_they_are_a_good_part_of_their_range, burials) {
    struct store *store;
    assert_ok(
        store_open(temp_path("meta"), (struct store_settings){true, 64 * MIB}, &store, &problem));
    struct slice value = noise(1, 100);
    g_autoptr(batch_t) puts = batch_new();
    for (size_t i = 0; i < 40000; i++)
        batch_put(puts, manifest_key(i), value);
    store_write(store, puts);
    store_compact(store, SLICE(""), STORE_KEYS_END);
    uint64_t bytes_before = store_range_bytes(store, SLICE(""), STORE_KEYS_END);

    struct tombstone_ranges tombstone_ranges = {0};
    g_autoptr(batch_t) deletes = batch_new();
    for (size_t i = 0; i < burials[_i].deleted_count; i++) {
        struct slice key = manifest_key(i * burials[_i].deleted_every);
        batch_delete(deletes, key, value.len);
        tombstone_ranges_note(&tombstone_ranges, key);
    }
    store_write(store, deletes);
    static const atomic_bool never;
    while (tombstone_ranges_compact(&tombstone_ranges, store, &never))
        clock_sleep(10);
    bool has_shrunk = store_range_bytes(store, SLICE(""), STORE_KEYS_END) < bytes_before;
    ck_assert_msg(has_shrunk == burials[_i].is_compacted, "%s", burials[_i].why);
    tombstone_ranges_release(&tombstone_ranges);
    store_close(store);
}
