/* Returning the dead space of packs: holes, rewrites, and what races with them. */
#include "src/pack/cleaner.h"
#include "tests/unit/support/chunks.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/power.h"

enum {
    SMALL_CHUNK = 1500, /* Less than a block, so no hole can free it. */
    SMALL_COUNT = 200,
};

static const struct {
    const char *why;
    uint64_t live_bytes;
    uint64_t held_bytes;
    bool want;
} rewrite_cases[] = {
    {"nothing in it is live", 0, 4 * KIB, true},
    {"the waste is only the last block", 100, 4 * KIB, false},
    {"the waste is small beside what would move", 100 * MIB, 110 * MIB, false},
    {"a fifth of it is waste", 100 * MIB, 125 * MIB, true},
    {"the file system compresses it", 100 * MIB, MIB, false},
};

TEST_EACH(a_pack_is_rewritten_only_if_that_pays, rewrite_cases) {
    bool got = cleaner_wants_rewrite(rewrite_cases[_i].live_bytes, rewrite_cases[_i].held_bytes);
    ck_assert_msg(got == rewrite_cases[_i].want, "%s", rewrite_cases[_i].why);
}

NODE_TEST(a_hole_returns_a_large_chunk_and_spares_its_neighbours) {
    struct chunk *chunks = anchor_many(20, 100 * KIB);
    uint64_t before = pack_disk_bytes();
    force_unlink(chunks[7]);
    clean_packs();
    ck_assert_uint_le(pack_disk_bytes(), before - 92 * KIB);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).returned_bytes,
                      before - pack_disk_bytes());
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).moved_bytes, 0);
    for (size_t i = 0; i < 20; i++)
        ck_assert_int_eq(chunk_is_readable(&chunks[i].sha), i != 7);
}

/* Leaves the even chunks live, each between two dead ones. */
static struct chunk *make_sparse_pack(void) {
    struct chunk *chunks = anchor_many(SMALL_COUNT, SMALL_CHUNK);
    for (size_t i = 1; i < SMALL_COUNT; i += 2)
        force_unlink(chunks[i]);
    return chunks;
}

static struct chunk first_small_chunk(void) {
    return chunk_of(noise(0, SMALL_CHUNK));
}

static void assert_even_chunks_read(const struct chunk *chunks) {
    for (size_t i = 0; i < SMALL_COUNT; i += 2)
        assert_ok(chunk_is_readable(&chunks[i].sha));
}

static void assert_packs_are_tight(void) {
    ck_assert_uint_le(pack_disk_bytes(),
                      chunk_store_stats(node.chunk_store).stored_bytes + 8 * KIB);
}

NODE_TEST(a_rewrite_returns_small_chunks) {
    struct chunk *chunks = make_sparse_pack();
    clean_packs();
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, SMALL_COUNT / 2);
    assert_packs_are_tight();
    assert_even_chunks_read(chunks);
}

NODE_TEST(dead_space_is_found_again_after_a_restart) {
    struct chunk *chunks = make_sparse_pack();
    node_restart();
    clean_packs();
    assert_packs_are_tight();
    assert_even_chunks_read(chunks);
}

POWER_TEST(an_unlink_is_durable_before_its_hole_is_punched) {
    struct chunk *chunks = anchor_many(20, 100 * KIB);
    node_restart();
    force_unlink(chunks[7]);
    clean_packs();
    cut_power(ONLY_SYNCED);
    ck_assert(!is_held(chunks[7]));
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, 19);
}

static GPtrArray *images;

static void take_image_at_every_sync(void) {
    g_ptr_array_add(images, (void *)power_image(node.folder, ONLY_SYNCED));
    interrupt_at(BEFORE_SYNC, 0, take_image_at_every_sync);
}

POWER_TEST(a_power_cut_at_any_step_of_a_rewrite_loses_nothing) {
    struct chunk *chunks = make_sparse_pack();
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    images = taken;
    take_image_at_every_sync();
    clean_packs();
    take_image_at_every_sync();
    interrupt_at(BEFORE_SYNC, 0, NULL);
    ck_assert_uint_gt(chunk_store_stats(node.chunk_store).moved_bytes, 0);
    for (size_t i = 0; i < taken->len; i++) {
        node_boot_image(taken->pdata[i]);
        assert_even_chunks_read(chunks);
        clean_packs();
        assert_even_chunks_read(chunks);
    }
}

NODE_TEST(a_moved_record_carries_the_stamp_of_its_row) {
    make_sparse_pack();
    struct chunk chunk = first_small_chunk();
    uint64_t stamp_ts = find_blob(chunk).written_at_ts + 1000;
    anchor_at(chunk, stamp_ts);
    struct pack_range before = find_blob(chunk).pack_range;
    clean_packs();
    struct indexed_chunk moved = find_blob(chunk);
    ck_assert_uint_ne(moved.pack_range.pack, before.pack);
    ck_assert_uint_eq(moved.written_at_ts, stamp_ts);

    AUTO_PACK_READER reader = {0};
    struct record record;
    const char *packs = node_path("packs");
    assert_ok(pack_read(&reader, packs, moved.pack_range, &chunk.sha, &record, &problem));
    ck_assert_uint_eq(record.written_at_ts, stamp_ts);
}

static void unlink_first_small_chunk(void) {
    force_unlink(first_small_chunk());
}

/* The cleaner's first lookup is that of the first record that it moves. */
NODE_TEST(a_move_does_not_revive_a_chunk_unlinked_meanwhile) {
    make_sparse_pack();
    interrupt_at(AFTER_LOOKUP, 0, unlink_first_small_chunk);
    clean_packs();
    assert_interrupted();
    ck_assert(!is_held(first_small_chunk()));
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, SMALL_COUNT / 2 - 1);
}

static void restamp_first_small_chunk(void) {
    anchor_at(first_small_chunk(), UINT64_MAX / 2);
}

NODE_TEST(a_move_keeps_a_stamp_raised_meanwhile) {
    make_sparse_pack();
    interrupt_at(AFTER_LOOKUP, 0, restamp_first_small_chunk);
    clean_packs();
    assert_interrupted();
    ck_assert_uint_eq(find_blob(first_small_chunk()).written_at_ts, UINT64_MAX / 2);
    lose_index();
    ck_assert_uint_eq(find_blob(first_small_chunk()).written_at_ts, UINT64_MAX / 2);
}

NODE_TEST(a_read_looks_a_moved_chunk_up_again) {
    struct chunk chunk = make_sparse_pack()[0];
    interrupt_at(AFTER_LOOKUP, 0, clean_packs);
    assert_ok(chunk_is_readable(&chunk.sha));
    assert_interrupted();
    ck_assert_uint_gt(chunk_store_stats(node.chunk_store).moved_bytes, 0);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).corrupt_reads, 0);
}

NODE_TEST(a_damaged_record_stays_while_the_others_move) {
    struct chunk *chunks = make_sparse_pack();
    damage_record(chunks[0], RECORD_HEADER_SIZE);
    struct pack_range damaged = find_blob(chunks[0]).pack_range;
    clean_packs();
    ck_assert(pack_range_equal(find_blob(chunks[0]).pack_range, damaged));
    assert_packs_are_tight();
    anchor(chunks[0]);
    assert_even_chunks_read(chunks);
}

NODE_TEST(a_dead_chunk_leaves_no_key_in_the_index) {
    struct chunk *chunks = make_sparse_pack();
    clean_packs();
    for (size_t i = 0; i < SMALL_COUNT; i += 2)
        force_unlink(chunks[i]);
    clean_packs();
    assert_nothing_left();
    node_close();

    struct index *index;
    struct pack_watermark pack_watermark;
    assert_ok(pack_watermark_open(&pack_watermark, node_path("packs"), &problem));
    assert_ok(index_open(node_path("index"), pack_watermark.packs_id, &index, &problem));
    struct scan *scan = scan_open(store_latest(index_store(index)), SLICE(""), SLICE("\xff"));
    for (struct slice key, value; scan_next(scan, &key, &value);)
        ck_assert_msg(slice_starts_with(key, SLICE("!local|")), "%.*s", SLICE_ARGS(key));
    scan_close(scan);
    index_close(index);
}
