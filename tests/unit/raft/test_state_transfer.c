/* Replacing one store's rows with another's: the merge, and the copy from a peer. */
#include "raft/state/rows.h"
#include "raft/state/state_transfer.h"
#include "src/base/io/file.h"
#include "src/store/merge.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/power.h"
#include "tests/unit/support/wire.h"

#define LOCAL_KEY SLICE("!local|test")

enum {
    ROWS = 120,
    ROW_BYTES = 40 * KIB, /* So that the difference takes several pieces, and several batches. */
    SOURCE_ID = 2,
};

/* These are also the indexes that each state has applied. */
enum version {
    OLD = 10,
    NEW = 20
};

static struct store *target;
static struct store *source;
static struct endpoint target_end;
static struct endpoint source_end;

static struct slice key_at(uint32_t row) {
    return row ? slice_of(arena_printf(&scratch, "row%03u", row)) : PROGRESS_KEY;
}

/* In turn a row is kept, changed, emptied, added and removed. The last one is removed. */
static struct slice value_at(uint32_t row, enum version version) {
    if (row == 0)
        return progress_encode(&scratch, &(struct progress){.index = version});
    static struct slice pool;
    if (!pool.ptr)
        pool = noise(1, ROWS + NEW + ROW_BYTES);
    struct slice kept = slice_at(pool.ptr + row, ROW_BYTES);
    struct slice changed = slice_at(pool.ptr + row + NEW, ROW_BYTES);
    struct slice old_values[] = {kept, kept, kept, NO_SLICE, kept};
    struct slice new_values[] = {kept, changed, SLICE(""), kept, NO_SLICE};
    return (version == OLD ? old_values : new_values)[row % 5];
}

static struct store *open_store(const char *path) {
    struct store *store;
    assert_ok(store_open(path, (struct store_settings){true, MIB}, &store, &problem));
    return store;
}

static struct store *create_store(const char *name, enum version version) {
    struct store *store = open_store(temp_path(name));
    g_autoptr(batch_t) batch = batch_new();
    batch_put(batch, LOCAL_KEY, slice_of(name));
    batch_put(batch, arena_join(&scratch, STORE_LOCAL_PREFIX, slice_of(name)), SLICE(""));
    for (uint32_t row = 0; row < ROWS; row++)
        if (value_at(row, version).ptr)
            batch_put(batch, key_at(row), value_at(row, version));
    store_write(store, batch);
    store_sync(store);
    return store;
}

static void assert_next_row(struct scan *scan, struct slice key, struct slice value) {
    struct slice found_key;
    struct slice found_value;
    ck_assert(scan_next(scan, &found_key, &found_value));
    assert_same_bytes(found_key, key);
    assert_same_bytes(found_value, value);
}

/* Asserts that a reader sees exactly one version, and the target's own local rows. */
static enum version version_of(struct store *store) {
    g_autoptr(snapshot_t) snapshot = store_snapshot(store);
    struct progress progress;
    assert_ok(progress_read(snapshot, &progress, &problem));
    /* After the store's own row, and at the one that only the source has. */
    g_autoptr(scan_t) scan = scan_open(snapshot, SLICE("!local|source"), STORE_KEYS_END);
    assert_next_row(scan, SLICE("!local|target"), SLICE(""));
    assert_next_row(scan, LOCAL_KEY, SLICE("target"));
    for (uint32_t row = 0; row < ROWS; row++)
        if (value_at(row, progress.index).ptr)
            assert_next_row(scan, key_at(row), value_at(row, progress.index));
    struct slice key;
    struct slice value;
    ck_assert(!scan_next(scan, &key, &value));
    assert_ok(scan_status(scan, &problem));
    return progress.index;
}

static void create_target(void) {
    power_watch();
    target = create_store("target", OLD);
}

static void create_both(void) {
    create_target();
    source = create_store("source", NEW);
    target_end = endpoint_open(hello_of(1), WIRE_SECRET);
    source_end = endpoint_open(hello_of(SOURCE_ID), WIRE_SECRET);
    peers_handle(source_end.peers, CALL_STATE, state_transfer_handle, source);
    endpoint_listen(&target_end);
    endpoint_listen(&source_end);
    endpoints_meet(&target_end, &source_end);
}

static void close_all(void) {
    endpoint_close(&target_end);
    endpoint_close(&source_end);
    store_close(source);
    store_close(target);
}

#define MERGE_TEST(name) TEST_WITH(name, .runs = 1, .set_up = create_target, .tear_down = close_all)
#define TRANSFER_TEST_TIMES(name, times) \
    TEST_WITH(name, .runs = (times), .set_up = create_both, .tear_down = close_all)
#define TRANSFER_TEST(name) TRANSFER_TEST_TIMES(name, 1)

static struct merge *merge_new_rows(void) {
    struct merge *merge = merge_begin(target);
    for (uint32_t row = 0; row < ROWS; row++)
        if (value_at(row, NEW).ptr)
            merge_row(merge, key_at(row), value_at(row, NEW));
    return merge;
}

static void bootstrap_image(const char *image) {
    store_close(target);
    target = open_store(image);
    assert_ok(state_transfer_resume(target, &problem));
}

static bool has_file(const char *name) {
    const char *path = arena_printf(&scratch, "%s/%s", store_path(target), name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static uint64_t written_index(void) {
    struct progress progress;
    assert_ok(progress_read(store_latest(target), &progress, &problem));
    return progress.index;
}

MERGE_TEST(cluster_pins_see_the_old_rows_until_a_merge_finishes_and_then_the_new) {
    g_autoptr(merge_t) merge = merge_new_rows();
    ck_assert_uint_eq(written_index(), NEW);
    ck_assert_int_eq(version_of(target), OLD);
    assert_ok(merge_finish(merge, &problem));
    ck_assert_int_eq(version_of(target), NEW);
}

MERGE_TEST(a_merge_that_was_cut_short_is_mended_by_the_same_merge) {
    merge_free(merge_new_rows());
    ck_assert_int_eq(version_of(target), OLD);
    bootstrap_image(power_image(store_path(target), ALL_WRITTEN));
    ck_assert_uint_eq(written_index(), NEW);
    g_autoptr(merge_t) merge = merge_new_rows();
    assert_ok(merge_finish(merge, &problem));
    ck_assert_int_eq(version_of(target), NEW);
}

static bool try_download(uint64_t least_index, uint64_t *index) {
    return state_transfer_download(target_end.peers, SOURCE_ID, least_index, store_path(target),
                                   index, &problem);
}

static void download(void) {
    uint64_t index;
    eventually(try_download(NEW, &index));
    ck_assert_uint_eq(index, NEW);
}

TRANSFER_TEST(a_transfer_replaces_every_row_but_the_local_ones) {
    download();
    ck_assert_int_eq(version_of(target), OLD);
    assert_ok(state_transfer_install(target, &problem));
    ck_assert_int_eq(version_of(target), NEW);
    ck_assert(!has_file("incoming") && !has_file("incoming.part"));
}

TRANSFER_TEST(a_source_that_is_behind_sends_nothing) {
    uint64_t index;
    eventually(try_download(NEW + 1, &index) || problem.code != ERR_NO_QUORUM);
    ck_assert_int_eq(problem.code, ERR_UNAVAILABLE);
    ck_assert(!has_file("incoming.part"));
}

TRANSFER_TEST(a_download_that_was_damaged_is_refused_and_shown_to_no_reader) {
    download();
    const char *path = temp_path("target/incoming.part");
    struct slice file;
    assert_ok(file_load(path, &scratch, &file, &problem));
    ((char *)file.ptr)[file.len - KIB] ^= 1;
    assert_ok(file_replace(path, file, &problem));
    assert_fails(state_transfer_install(target, &problem), ERR_CORRUPT);
    ck_assert_int_eq(version_of(target), OLD);
    /* The store holds a mixture now, so a start must not go on either. */
    assert_fails(state_transfer_resume(target, &problem), ERR_CORRUPT);
}

static enum survivors surviving;
static GPtrArray *images;

static void take_image(void) {
    g_ptr_array_add(images, (void *)power_image(store_path(target), surviving));
    interrupt_at(BEFORE_SYNC, 0, take_image);
}

TRANSFER_TEST_TIMES(a_crash_at_any_sync_leaves_the_old_state_or_the_new, ALL_WRITTEN + 1) {
    surviving = _i;
    images = g_ptr_array_new();
    interrupt_at(BEFORE_SYNC, 0, take_image);
    download();
    assert_ok(state_transfer_install(target, &problem));
    take_image();
    interrupt_at(BEFORE_SYNC, 0, NULL);

    enum version reached = OLD;
    for (size_t i = 0; i < images->len; i++) {
        bootstrap_image(images->pdata[i]);
        enum version found = version_of(target);
        ck_assert(i == 0 ? found == OLD : found >= reached);
        ck_assert(!has_file("incoming") && !has_file("incoming.part"));
        reached = found;
    }
    ck_assert_int_eq(reached, NEW);
    g_ptr_array_unref(images);
}
