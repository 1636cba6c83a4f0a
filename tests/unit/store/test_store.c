/* The store: snapshots, scans, what a power cut keeps, and the space of deleted rows. */
#include <fcntl.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/store/wal.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/power.h"

enum {
    SMALL_BUFFER = 64 * KIB, /* LevelDB's least, so that it switches logs often. */
    ROW_BYTES = 4 * KIB,
    PAGE_BYTES = 4 * KIB,
};

static struct store *store;

static void open_store(const char *path, size_t buffer_bytes) {
    struct store_settings settings = {true, buffer_bytes};
    assert_ok(store_open(path, settings, &store, &problem));
}

static void create_store(void) {
    power_watch();
    open_store(temp_path("store"), SMALL_BUFFER);
}

static void close_store(void) {
    g_clear_pointer(&store, store_close);
}

#define STORE_TEST(name) \
    TEST_WITH(name, .runs = 1, .set_up = create_store, .tear_down = close_store)

static struct slice key_at(unsigned number) {
    return slice_of(arena_printf(&scratch, "row%06u", number));
}

static void write_row(unsigned number) {
    g_autoptr(batch_t) batch = batch_new();
    batch_put(batch, key_at(number), noise(number, ROW_BYTES));
    store_write(store, batch);
}

static void delete_row(unsigned number) {
    g_autoptr(batch_t) batch = batch_new();
    batch_delete(batch, key_at(number), ROW_BYTES);
    store_write(store, batch);
}

/* Asserts that the rows are the first so many. */
static unsigned count_prefix(struct snapshot *snapshot) {
    g_autoptr(scan_t) scan = scan_open(snapshot, SLICE("row"), SLICE("rox"));
    unsigned count = 0;
    for (struct slice key, value; scan_next(scan, &key, &value); count++) {
        assert_same_bytes(key, key_at(count));
        assert_same_bytes(value, noise(count, ROW_BYTES));
    }
    assert_ok(scan_status(scan, &problem));
    return count;
}

static unsigned rows_after_power_cut(enum survivors survivors) {
    const char *image = power_image(temp_path("store"), survivors);
    struct store *running = store;
    open_store(image, SMALL_BUFFER);
    unsigned count = count_prefix(store_latest(store));
    close_store();
    store = running;
    return count;
}

STORE_TEST(a_snapshot_does_not_see_later_batches) {
    write_row(0);
    g_autoptr(snapshot_t) snapshot = store_snapshot(store);
    write_row(1);
    write_row(2);
    delete_row(2);
    ck_assert_uint_eq(count_prefix(snapshot), 1);
    ck_assert_uint_eq(count_prefix(store_latest(store)), 2);
}

STORE_TEST(a_scan_includes_its_beginning_and_not_its_end) {
    for (unsigned i = 0; i < 3; i++)
        write_row(i);
    g_autoptr(scan_t) scan = scan_open(store_latest(store), key_at(1), key_at(2));
    struct slice key;
    struct slice value;
    ck_assert(scan_next(scan, &key, &value));
    assert_same_bytes(key, key_at(1));
    ck_assert(!scan_next(scan, &key, &value));
}

STORE_TEST(a_batch_survives_kill_at_once_and_a_power_cut_after_a_sync) {
    write_row(0);
    ck_assert_uint_eq(rows_after_power_cut(ALL_WRITTEN), 1);
    ck_assert_uint_eq(rows_after_power_cut(ONLY_SYNCED), 0);
    store_sync(store);
    ck_assert_uint_eq(rows_after_power_cut(ONLY_SYNCED), 1);
}

static GPtrArray *list_logs(const char *folder) {
    GPtrArray *paths;
    assert_ok(wal_list(folder, &paths, &problem));
    return paths;
}

static size_t count_logs(void) {
    g_autoptr(GPtrArray) paths = list_logs(temp_path("store"));
    return paths->len;
}

static void zero_page_of_log(const char *folder, size_t page) {
    g_autoptr(GPtrArray) paths = list_logs(folder);
    AUTO_FD fd = open(paths->pdata[0], O_WRONLY | O_CLOEXEC);
    size_t len = MIN((size_t)lseek(fd, 0, SEEK_END) - page * PAGE_BYTES, PAGE_BYTES);
    ck_assert_int_eq(pwrite(fd, arena_zeroed(&scratch, len), len, (off_t)(page * PAGE_BYTES)), len);
}

/* A row takes a little more than a page, so the log has one page more than rows. */
STORE_TEST(a_page_that_a_power_cut_left_unwritten_ends_the_log) {
    unsigned rows = 12;
    for (unsigned row = 0; row < rows; row++)
        write_row(row);
    struct store *running = store;
    for (unsigned page = 0; page <= rows; page++) {
        const char *image = power_image(temp_path("store"), ALL_WRITTEN);
        zero_page_of_log(image, page);
        open_store(image, SMALL_BUFFER);
        ck_assert_uint_eq(count_prefix(store_latest(store)), page ? page - 1 : 0);
        close_store();
    }
    store = running;
}

static unsigned write_until_log_switch(void) {
    hold_table_syncs(true);
    unsigned written = 0;
    while (count_logs() < 2 && written < 100)
        write_row(written++);
    ck_assert_uint_eq(count_logs(), 2);
    return written;
}

static void assert_rows_survive(enum survivors survivors, unsigned written) {
    const char *image = power_image(temp_path("store"), survivors);
    hold_table_syncs(false);
    close_store();
    open_store(image, SMALL_BUFFER);
    ck_assert_uint_eq(count_prefix(store_latest(store)), written);
}

STORE_TEST(a_power_cut_after_a_log_switch_leaves_no_gap) {
    assert_rows_survive(NEWEST_LOGS_TOO, write_until_log_switch());
}

STORE_TEST(damage_in_one_log_also_ends_the_next) {
    write_until_log_switch();
    const char *image = power_image(temp_path("store"), ALL_WRITTEN);
    hold_table_syncs(false);
    close_store();
    zero_page_of_log(image, 3);
    open_store(image, SMALL_BUFFER);
    ck_assert_uint_eq(count_prefix(store_latest(store)), 2);
}

STORE_TEST(a_sync_covers_the_batches_before_a_log_switch) {
    unsigned written = write_until_log_switch();
    store_sync(store);
    assert_rows_survive(ONLY_SYNCED, written);
}

STORE_TEST(a_sync_follows_the_log_that_a_compaction_began) {
    write_row(0);
    store_compact(store, SLICE("a"), SLICE("z"));
    write_row(1);
    store_sync(store);
    ck_assert_uint_eq(rows_after_power_cut(ONLY_SYNCED), 2);
}

TEST_WITH(a_failed_sync_of_the_store_ends_the_process, .runs = 1, .exit_status = 1,
          .set_up = create_store) {
    write_row(0);
    fail_next_sync();
    store_sync(store);
}

static void write_many_rows(void) {
    for (unsigned i = 0; i < 500; i++)
        write_row(i);
}

static void delete_all_but_one(void) {
    for (unsigned i = 1; i < 500; i++)
        delete_row(i);
}

static void tidy(void) {
    atomic_bool stop = false;
    assert_ok(store_compact_if_due(store, &stop, &problem));
}

static void assert_one_row_takes_little_space(void) {
    ck_assert_uint_eq(count_prefix(store_latest(store)), 1);
    close_store();
    ck_assert_uint_lt(folder_bytes(temp_path("store")), 100 * KIB);
}

/* With the large buffer, the rows are deleted before they ever reach a table. */
static const size_t buffer_sizes[] = {SMALL_BUFFER, 16 * MIB};

TEST_EACH(tidying_returns_the_space_of_deleted_rows, buffer_sizes) {
    open_store(temp_path("store"), buffer_sizes[_i]);
    write_many_rows();
    delete_all_but_one();
    tidy();
    assert_one_row_takes_little_space();
}

TEST_EACH(tidying_remembers_the_deletes_before_a_restart, buffer_sizes) {
    open_store(temp_path("store"), buffer_sizes[_i]);
    write_many_rows();
    delete_all_but_one();
    close_store();
    open_store(temp_path("store"), buffer_sizes[_i]);
    tidy();
    assert_one_row_takes_little_space();
}

TEST_EACH(tidying_returns_what_a_snapshot_held_once_that_is_released, buffer_sizes) {
    open_store(temp_path("store"), buffer_sizes[_i]);
    write_many_rows();
    struct snapshot *slow_read = store_snapshot(store);
    delete_all_but_one();
    tidy();
    ck_assert_uint_eq(count_prefix(slow_read), 500);
    snapshot_release(slow_read);
    tidy();
    assert_one_row_takes_little_space();
}

static void assert_cache_agrees(struct snapshot *snapshot, struct slice key) {
    AUTO_ARENA arena = {0};
    struct slice cached;
    struct slice stored;
    assert_ok(snapshot_get_cached(snapshot, key, &arena, &cached, &problem));
    assert_ok(snapshot_get(snapshot, key, &arena, &stored, &problem));
    ck_assert_int_eq(cached.ptr == NULL, stored.ptr == NULL);
    assert_same_bytes(cached, stored);
}

STORE_TEST(every_snapshot_gets_its_own_row_from_the_cache) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct snapshot *snapshots[4];
    for (size_t i = 0; i < G_N_ELEMENTS(snapshots); i++)
        snapshots[i] = store_snapshot(store);
    for (unsigned step = 0; step < 5000; step++) {
        struct slice key = key_at(g_rand_int_range(random, 0, 3));
        struct snapshot **snapshot = &snapshots[g_rand_int_range(random, 0, 4)];
        g_autoptr(batch_t) batch = batch_new();
        switch (g_rand_int_range(random, 0, 8)) {
        case 0:
            batch_put(batch, key, noise(step, 20));
            store_write(store, batch);
            break;
        case 1:
            batch_delete(batch, key, 0);
            store_write(store, batch);
            break;
        case 2:
            snapshot_release(*snapshot);
            *snapshot = store_snapshot(store);
            break;
        case 3:
            assert_cache_agrees(store_latest(store), key);
            break;
        default:
            assert_cache_agrees(*snapshot, key);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(snapshots); i++)
        snapshot_release(snapshots[i]);
}

STORE_TEST(more_rows_than_the_cache_holds_are_all_read_right) {
    for (unsigned number = 0; number < 1500; number++)
        write_row(number);
    for (unsigned number = 0; number < 3000; number++)
        assert_cache_agrees(store_latest(store), key_at(number % 1500));
}
