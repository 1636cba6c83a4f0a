/* A chunk store on drives, without a node: what it says of them, and what it keeps on them. */
#include <sys/resource.h>
#include <unistd.h>

#include "keys/schema/value.h"
#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/pack/chunk_store_internal.h"
#include "src/pack/replay.h"
#include "src/pack/verify.h"
#include "tests/unit/support/chunks.h"

enum {
    DRIVES = 4,
    FIRST_PACK = 1,
};

static struct drive_set *drives;
static struct chunk_store *store;
static const atomic_bool never;

static void open_store(bool create) {
    assert_ok(chunk_store_open_on(temp_path("data"), drives, create, &store, &problem));
}

static void open_all(void) {
    struct drive_set_settings settings = {temp_path("data"), .node_id = 1, .lineage = 1};
    for (; settings.given.count < DRIVES; settings.given.count++)
        settings.given.paths[settings.given.count] =
            temp_path(arena_printf(&scratch, "drive%zu", settings.given.count));
    assert_ok(folder_create(settings.folder, &problem));
    drives = drive_set_new(temp_path("data/packs"), 1);
    assert_ok(drive_set_open(drives, &settings, &problem));
    drive_set_enable(drives);
    open_store(true);
}

static void close_all(void) {
    chunk_store_close(store);
    drive_set_free(drives);
}

static void write_chunk(struct chunk chunk, uint64_t stamp_ts) {
    assert_ok(chunk_store_anchor(store, &chunk, 1, stamp_ts, &problem));
}

static struct indexed_chunk row_of(struct chunk chunk) {
    struct indexed_chunk row;
    assert_ok(index_get(store->index, &chunk.sha, &row, &problem));
    return row;
}

static struct drive *first_holder(uint32_t pack) {
    drive_mask sound = drive_set_select(drives, drive_is_sound);
    return drives->slots[__builtin_ctzll(mirror_table_get(&store->mirrors, pack).on.whole & sound)];
}

static bool read_chunk(struct chunk chunk) {
    AUTO(stored_chunk_reader_release) struct stored_chunk_reader reader = {0};
    struct slice bytes;
    return chunk_store_read(store, &reader, &chunk.sha, &bytes, &problem) &&
           slice_equal(bytes, chunk.bytes);
}

TEST(a_drain_needs_its_drive_until_the_pack_has_moved) {
    open_all();
    ck_assert_uint_eq(chunk_store_stats(store).least_copies, SIZE_MAX);
    write_chunk(some_chunk(1), 1);
    struct drive *drive = first_holder(FIRST_PACK);
    assert_ok(drive_set_drain(drives, drive->path, &problem));
    ck_assert(chunk_store_needs_drive(store, drive));
    ck_assert_uint_eq(chunk_store_drive_bytes(store, drive), RECORD_HEADER_SIZE + ONE_CHUNK);
    ck_assert_uint_eq(chunk_store_stats(store).unhealed_bytes, RECORD_HEADER_SIZE + ONE_CHUNK);

    assert_ok(cleaner_heal(&store->cleaner, FIRST_PACK, &never, &problem));
    ck_assert(!chunk_store_needs_drive(store, drive));
    ck_assert_uint_eq(chunk_store_stats(store).unhealed_bytes, 0);
    ck_assert_uint_eq(chunk_store_stats(store).least_copies, 3);
    assert_ok(read_chunk(some_chunk(1)));
    close_all();
}

TEST(a_pack_with_no_copy_left_is_neither_healed_nor_marked_as_damaged) {
    open_all();
    write_chunk(some_chunk(1), 1);
    struct drive *drive = NULL;
    for (size_t copies = 3; copies--;) {
        drive = first_holder(FIRST_PACK);
        drive_report(drive, HEALTH_MISSING, "it is unplugged");
        ck_assert_uint_eq(chunk_store_stats(store).least_copies, copies);
    }
    assert_ok(cleaner_heal(&store->cleaner, FIRST_PACK, &never, &problem));
    assert_fails(read_chunk(some_chunk(1)), ERR_UNAVAILABLE);
    struct verification verification;
    assert_ok(verify_all(store, &verification, &problem));
    ck_assert(!row_of(some_chunk(1)).is_damaged);
    chunk_store_close(store);
    open_store(false);
    ck_assert(chunk_store_needs_drive(store, drive));
    ck_assert_uint_eq(chunk_store_stats(store).least_copies, 0);

    drive_report_return(drive);
    assert_ok(read_chunk(some_chunk(1)));
    close_all();
}

TEST(a_mirror_that_is_cut_short_is_no_copy) {
    open_all();
    write_chunk(some_chunk(1), 1);
    g_autofree char *path = pack_path(first_holder(FIRST_PACK)->packs, FIRST_PACK);
    chunk_store_close(store);
    ck_assert_int_eq(truncate(path, 100), 0);
    open_store(false);
    ck_assert_uint_eq(chunk_store_stats(store).least_copies, 2);
    struct verification verification;
    assert_ok(verify_all(store, &verification, &problem));
    ck_assert_uint_eq(verification.damaged_records, 1);
    ck_assert_uint_eq(verification.damaged_chunks, 0);
    close_all();
}

TEST(a_pack_that_rots_on_every_drive_is_not_taken_for_healed) {
    open_all();
    write_chunk(some_chunk(1), 1);
    FOR_EACH_SLOT(slot, mirror_table_get(&store->mirrors, FIRST_PACK).on.present) {
        g_autofree char *path = pack_path(drives->slots[slot]->packs, FIRST_PACK);
        ck_assert_int_eq(truncate(path, 100), 0);
    }
    assert_fails(read_chunk(some_chunk(1)), ERR_CORRUPT);
    struct drive *drive = first_holder(FIRST_PACK);
    drive_report(drive, HEALTH_FAILED, "it is worn out");
    assert_ok(cleaner_heal(&store->cleaner, FIRST_PACK, &never, &problem));
    ck_assert(chunk_store_needs_drive(store, drive));
    write_chunk(some_chunk(1), 2);
    ck_assert(!chunk_store_needs_drive(store, drive));
    close_all();
}

TEST(a_lack_of_file_descriptors_is_no_evidence_against_a_mirror) {
    open_all();
    struct chunk chunk = some_chunk(1);
    write_chunk(chunk, 1);
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}), 0);
    bool is_read = read_chunk(chunk);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_fails(is_read, ERR_UNAVAILABLE);
    ck_assert(chunk_store_holds(store, &chunk.sha));
    ck_assert_uint_eq(chunk_store_stats(store).least_copies, 3);
    close_all();
}

TEST(a_stale_mirror_displaces_no_record_that_has_more_copies) {
    open_all();
    struct chunk chunk = some_chunk(1);
    write_chunk(chunk, 1);
    struct drive *drive = first_holder(FIRST_PACK);
    drive_report(drive, HEALTH_MISSING, "it is unplugged");
    assert_ok(cleaner_heal(&store->cleaner, FIRST_PACK, &never, &problem));
    chunk_store_close(store);
    assert_ok(file_tree_delete(temp_path("data/index"), &problem));
    open_store(false);

    drive_report_return(drive);
    ck_assert(chunk_store_needs_drive(store, drive));
    assert_ok(replay_drives(&store->pack_watermark, &store->mirrors, DRIVE_BIT(drive), &problem));
    ck_assert_uint_eq(row_of(chunk).pack_range.pack, FIRST_PACK + 1);
    assert_ok(chunk_store_clean(store, &never, &problem));
    ck_assert(!chunk_store_needs_drive(store, drive));
    ck_assert_uint_eq(chunk_store_stats(store).least_copies, 3);
    close_all();
}

TEST_WITH(a_drive_that_missed_a_rebuild_is_needed_if_it_may_have_the_only_copy, .runs = 3) {
    open_all();
    write_chunk(some_chunk(1), 1);
    struct drive *drive = NULL;
    for (int away = 0; away <= _i; away++) {
        drive = first_holder(FIRST_PACK);
        drive_report(drive, HEALTH_MISSING, "it is unplugged");
    }
    chunk_store_close(store);
    assert_ok(file_tree_delete(temp_path("data/index"), &problem));
    open_store(false);
    chunk_store_close(store);
    open_store(false);
    ck_assert_int_eq(chunk_store_needs_drive(store, drive), _i == 2);
    close_all();
}

TEST(rot_in_one_copy_of_the_watermark_does_not_spread) {
    open_all();
    write_chunk(some_chunk(1), 1);
    chunk_store_close(store);
    const char *path = temp_path("drive0/packs/floor");
    struct slice content;
    struct counters counters;
    assert_ok(file_load(path, &scratch, &content, &problem));
    assert_ok(counters_decode(content, &counters, &problem));
    counters.fields[0] ^= (uint64_t)1 << 62;
    assert_ok(file_overwrite(path, counters_encode(&scratch, &counters), &problem));
    open_store(false);
    ck_assert_uint_eq(pack_watermark_ts(&store->pack_watermark), 0);
    close_all();
}

static const bool creates[] = {false, true};

TEST_EACH(the_drives_keep_stamps_and_pack_numbers_when_the_data_folder_is_lost, creates) {
    open_all();
    write_chunk(some_chunk(1), 5);
    appender_seal(store->appender, FIRST_PACK);
    write_chunk(some_chunk(1), 9);
    assert_ok(chunk_store_clean(store, &never, &problem));
    ck_assert_uint_eq(mirror_table_get(&store->mirrors, FIRST_PACK + 1).pack, 0);
    chunk_store_close(store);
    assert_ok(file_tree_delete(temp_path("data/index"), &problem));
    assert_ok(file_remove(temp_path("data/packs/floor"), &problem));

    open_store(creates[_i]);
    ck_assert_uint_eq(row_of(some_chunk(1)).written_at_ts, 9);
    ck_assert_uint_eq(chunk_store_stats(store).least_copies, 3);
    assert_ok(read_chunk(some_chunk(1)));
    write_chunk(some_chunk(2), 1);
    ck_assert_uint_gt(row_of(some_chunk(2)).pack_range.pack, FIRST_PACK + 1);
    close_all();
}
