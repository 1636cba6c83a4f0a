/* Storing chunks: anchoring, reading, damage, and the packs as the log of the index. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/power.h"

NODE_TEST(a_chunk_is_compressed_only_where_that_pays) {
    struct chunk zeros = chunk_of(slice_at(arena_zeroed(&scratch, ONE_CHUNK), ONE_CHUNK));
    struct chunk dense = some_chunk(1);
    anchor(zeros);
    anchor(dense);
    ck_assert_uint_lt(find_blob(zeros).pack_range.length, 200);
    ck_assert_uint_eq(find_blob(dense).pack_range.length, RECORD_HEADER_SIZE + ONE_CHUNK);
    lose_index();
    assert_ok(chunk_is_readable(&zeros.sha));
    assert_ok(chunk_is_readable(&dense.sha));
}

NODE_TEST(a_chunk_that_repeats_in_one_batch_is_written_once) {
    struct chunk chunks[] = {some_chunk(1), some_chunk(1)};
    assert_ok(chunk_store_anchor(node.chunk_store, chunks, 2, 1, &problem));
    ck_assert_uint_lt(pack_disk_bytes(), 2 * (uint64_t)ONE_CHUNK);
    assert_ok(chunk_is_readable(&chunks[0].sha));
}

POWER_TEST(a_put_syncs_the_pack_once_and_not_the_index) {
    put("opens the pack", noise(1, ONE_CHUNK));
    size_t pack_syncs = power_syncs_below(node_path("packs"));
    size_t index_syncs = power_syncs_below(node_path("index"));
    put("new", noise(2, MIB));
    put("restamped", noise(2, MIB));
    ck_assert_uint_eq(power_syncs_below(node_path("packs")), pack_syncs + 2);
    ck_assert_uint_eq(power_syncs_below(node_path("index")), index_syncs);
}

NODE_TEST(a_restamp_is_a_small_record_and_only_raises_the_stamp) {
    struct chunk chunk = some_chunk(1);
    anchor_at(chunk, 5);
    struct pack_range pack_range = find_blob(chunk).pack_range;
    anchor_at(chunk, 9);
    anchor_at(chunk, 7);
    ck_assert_uint_eq(find_blob(chunk).written_at_ts, 9);
    ck_assert(pack_range_equal(find_blob(chunk).pack_range, pack_range));
    anchor(some_chunk(2));
    size_t restamp_bytes = RECORD_HEADER_SIZE + sizeof chunk.sha;
    ck_assert_uint_eq(find_blob(some_chunk(2)).pack_range.offset,
                      pack_range.length + 2 * restamp_bytes);
}

NODE_TEST(a_rebuilt_index_replays_restamps) {
    anchor_at(some_chunk(1), 5);
    anchor_at(some_chunk(2), 6);
    anchor_at(some_chunk(1), 9);
    lose_index();
    ck_assert_uint_eq(find_blob(some_chunk(1)).written_at_ts, 9);
    ck_assert_uint_eq(find_blob(some_chunk(2)).written_at_ts, 6);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, 2);
}

POWER_TEST(a_rebuilt_index_lowers_no_stamp_whose_restamp_was_cleaned_away) {
    struct chunk chunk = some_chunk(1);
    anchor_at(chunk, 5);
    node_restart();
    anchor_at(chunk, 9);
    clean_packs();
    ck_assert_int_ne(access(path_of_pack(find_blob(chunk).pack_range.pack + 1), F_OK), 0);
    cut_power(ONLY_SYNCED);
    lose_index();
    ck_assert_uint_ge(find_blob(chunk).written_at_ts, 9);
    assert_ok(chunk_is_readable(&chunk.sha));
}

NODE_TEST(a_rebuild_finds_every_record_among_holes_and_damage) {
    size_t count = 300; /* More than one window of the replay. */
    struct chunk *chunks = anchor_many(count, ONE_CHUNK);
    for (size_t i = 0; i < count; i += 10)
        force_unlink(chunks[i]);
    clean_packs();
    damage_record(chunks[5], 9);
    lose_index();
    for (size_t i = 0; i < count; i++)
        ck_assert_int_eq(chunk_is_readable(&chunks[i].sha), i % 10 != 0 && i != 5);
}

NODE_TEST(a_rebuild_ignores_a_pack_that_is_stored_as_a_chunk) {
    struct chunk inner = some_chunk(1);
    anchor(inner);
    g_autofree char *pack = NULL;
    size_t len;
    ck_assert(
        g_file_get_contents(path_of_pack(find_blob(inner).pack_range.pack), &pack, &len, NULL));
    force_unlink(inner);
    clean_packs();
    struct chunk outer = chunk_of(slice_at(pack, len));
    anchor(outer);
    damage_record(outer, 0);
    lose_index();
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, 0);
}

NODE_TEST(a_full_pack_is_followed_by_a_new_one) {
    size_t count = 1100;
    struct chunk *chunks = anchor_many(count, 128 * KIB);
    struct chunk *last = &chunks[count - 1];
    ck_assert_uint_eq(find_blob(*last).pack_range.pack, find_blob(chunks[0]).pack_range.pack + 1);
    assert_ok(chunk_is_readable(&chunks[0].sha));
    assert_ok(chunk_is_readable(&last->sha));
}

static const char *image_before_sync;

static void take_image_of_torn_write(void) {
    image_before_sync = power_image(node.folder, ALL_WRITTEN);
    ck_assert(!is_held(some_chunk(2)));
}

/* Leaves chunk 2 written to the pack, but neither synced nor in the index. */
static struct pack_range kill_before_sync(void) {
    anchor(some_chunk(1));
    interrupt_at(BEFORE_SYNC, 0, take_image_of_torn_write);
    anchor(some_chunk(2));
    assert_interrupted();
    struct pack_range pack_range = find_blob(some_chunk(2)).pack_range;
    node_close();
    node.folder = image_before_sync;
    return pack_range;
}

POWER_TEST(a_record_found_after_a_kill_is_synced_before_it_is_reused) {
    struct chunk chunk = some_chunk(2);
    struct pack_range pack_range = kill_before_sync();
    assert_ok(node_open());
    anchor(chunk);
    ck_assert(pack_range_equal(find_blob(chunk).pack_range, pack_range));
    cut_power(ONLY_SYNCED);
    assert_ok(chunk_is_readable(&chunk.sha));
}

POWER_TEST(a_torn_record_is_neither_indexed_nor_appended_to) {
    struct chunk chunk = some_chunk(2);
    struct pack_range pack_range = kill_before_sync();
    ck_assert_int_eq(
        truncate(path_of_pack(pack_range.pack), pack_range.offset + pack_range.length / 2), 0);
    assert_ok(node_open());
    ck_assert(!is_held(chunk));
    anchor(chunk);
    ck_assert_uint_gt(find_blob(chunk).pack_range.pack, pack_range.pack);
    assert_ok(chunk_is_readable(&chunk.sha));
}

/* The magic, the length, the stamp, the SHA-256, both CRCs, and both ends of the payload. */
static const size_t damaged_offsets[] = {
    0, 11, 23, 24, 56, 60, RECORD_HEADER_SIZE, RECORD_HEADER_SIZE + ONE_CHUNK - 1,
};

NODE_TEST_TIMES(damage_is_an_error_until_an_upload_heals_it, G_N_ELEMENTS(damaged_offsets)) {
    struct chunk chunk = some_chunk(1);
    put("old", chunk.bytes);
    damage_record(chunk, damaged_offsets[_i]);
    struct slice found;
    assert_fails(try_get("old", &found), ERR_CORRUPT);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).corrupt_reads, 1);
    put("new", chunk.bytes);
    assert_object("old", chunk.bytes);
}

NODE_TEST(an_intact_record_of_another_chunk_is_not_served) {
    anchor(some_chunk(1));
    struct chunk other = some_chunk(2);
    struct pack_range pack_range = find_blob(some_chunk(1)).pack_range;
    AUTO_PACK_READER reader = {0};
    struct record record;
    assert_fails(pack_read(&reader, node_path("packs"), pack_range, &other.sha, &record, &problem),
                 ERR_CORRUPT);
}

NODE_TEST(a_lost_pack_is_an_error_until_an_upload_heals_it) {
    struct chunk chunk = some_chunk(1);
    put("key", chunk.bytes);
    node_restart();
    ck_assert_int_eq(unlink(path_of_pack(find_blob(chunk).pack_range.pack)), 0);
    assert_fails(chunk_is_readable(&chunk.sha), ERR_CORRUPT);
    put("again", chunk.bytes);
    assert_object("key", chunk.bytes);
}

static void unlink_first_chunk(void) {
    force_unlink(some_chunk(1));
}

NODE_TEST(a_chunk_unlinked_while_it_is_restamped_is_written_again) {
    struct chunk chunk = some_chunk(1);
    anchor_at(chunk, 5);
    interrupt_at(BEFORE_SYNC, 0, unlink_first_chunk);
    anchor_at(chunk, 9);
    assert_interrupted();
    assert_ok(chunk_is_readable(&chunk.sha));
    ck_assert_uint_eq(find_blob(chunk).written_at_ts, 9);
}

TEST_WITH(a_failed_sync_of_a_pack_ends_the_process, .runs = 1, .exit_status = 1,
          .set_up = node_create) {
    anchor(some_chunk(1));
    fail_next_sync();
    anchor(some_chunk(2));
}

static void limit_file_size(rlim_t bytes) {
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = MIN(bytes, limit.rlim_max);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

NODE_TEST(a_failed_write_loses_nothing_else_and_leaks_nothing) {
    struct chunk *chunks = anchor_many(50, ONE_CHUNK);
    uint64_t disk_bytes = pack_disk_bytes();
    struct chunk refused = some_chunk(1000);
    signal(SIGXFSZ, SIG_IGN);
    limit_file_size(chunk_store_stats(node.chunk_store).stored_bytes + ONE_CHUNK - 1);
    assert_fails(chunk_store_anchor(node.chunk_store, &refused, 1, 1, &problem), ERR_INTERNAL);
    limit_file_size(RLIM_INFINITY);
    ck_assert(!is_held(refused));
    clean_packs();
    ck_assert_uint_le(pack_disk_bytes(), disk_bytes + 4 * KIB);
    anchor(refused);
    assert_ok(chunk_is_readable(&refused.sha));
    assert_ok(chunk_is_readable(&chunks[49].sha));
}

NODE_TEST(zeros_that_are_written_ahead_of_short_appends_cost_no_chunk_and_no_lasting_space) {
    struct chunk chunks[400];
    for (uint32_t i = 0; i < G_N_ELEMENTS(chunks); i++) {
        chunks[i] = chunk_of(noise(i, 2 * KIB));
        anchor(chunks[i]);
    }
    struct pack_range last = find_blob(chunks[G_N_ELEMENTS(chunks) - 1]).pack_range;
    uint64_t records_bytes = last.offset + last.length;
    ck_assert_uint_gt(pack_disk_bytes(), records_bytes + 64 * KIB);
    lose_index();
    clean_packs();
    for (size_t i = 0; i < G_N_ELEMENTS(chunks); i++)
        ck_assert(chunk_is_readable(&chunks[i].sha));
    ck_assert_uint_lt(pack_disk_bytes(), records_bytes + 32 * KIB);
}
