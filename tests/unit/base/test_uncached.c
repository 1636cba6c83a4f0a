/* Reading past the page cache, and what a failed sync leaves of LevelDB's manifest. */
#include <fcntl.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/store/store.h"
#include "src/store/wal.h"
#include "tests/unit/support/unit.h"

enum {
    FILE_BYTES = 3 * MIB + 123
};

static const struct {
    size_t offset;
    size_t len;
} ranges[] = {
    {0, 0},         {0, 1},           {1, 2 * MIB},    {64 * KIB - 1, 2},   {MIB, MIB},
    {777, 4 * MIB}, {FILE_BYTES, 10}, {4 * MIB, 1000}, {FILE_BYTES - 1, 9},
};

TEST_EACH(any_range_reads_as_it_does_through_the_cache, ranges) {
    struct slice content = noise(1, FILE_BYTES);
    assert_ok(file_replace(temp_path("file"), content, &problem));
    AUTO_FD fd = -1;
    assert_ok(uncached_open(temp_path("file"), &fd, &problem));
    char *bytes = arena_alloc(&scratch, ranges[_i].len);
    size_t got;
    assert_ok(uncached_read_at(fd, bytes, ranges[_i].len, ranges[_i].offset, &got, &problem));
    assert_same_bytes(slice_at(bytes, got),
                      slice_head(slice_skip(content, ranges[_i].offset), ranges[_i].len));
}

static bool open_store(struct store **out) {
    return store_open(temp_path("store"), (struct store_settings){true, MIB}, out, &problem);
}

/* An edit of 1,000 bytes, of which only the first few have reached the disk. */
static void make_store_with_torn_manifest(void) {
    struct store *store;
    assert_ok(open_store(&store));
    g_autoptr(batch_t) batch = batch_new();
    batch_put(batch, SLICE("key"), SLICE("value"));
    store_write(store, batch);
    store_close(store);

    struct slice current;
    assert_ok(file_load(temp_path("store/CURRENT"), &scratch, &current, &problem));
    struct slice name = slice_split(&current, '\n');
    AUTO_FD fd = open(temp_path(arena_printf(&scratch, "store/%.*s", SLICE_ARGS(name))),
                      O_WRONLY | O_APPEND | O_CLOEXEC);
    const char edit[1007] = "CRC.\xe8\x03\x01\x02\x09";
    ck_assert_int_eq(write(fd, edit, sizeof edit), sizeof edit);
}

TEST(a_half_written_edit_of_the_manifest_is_left_out) {
    make_store_with_torn_manifest();
    struct store *store;
    struct slice value;
    assert_ok(open_store(&store));
    assert_ok(snapshot_get(store_latest(store), SLICE("key"), &scratch, &value, &problem));
    assert_same_bytes(value, SLICE("value"));
    store_close(store);
}

TEST(an_edit_that_was_acted_on_is_not_left_out) {
    make_store_with_torn_manifest();
    g_autoptr(GPtrArray) logs = NULL;
    assert_ok(wal_list(temp_path("store"), &logs, &problem));
    assert_ok(file_remove(logs->pdata[0], &problem));
    struct store *store;
    ck_assert(!open_store(&store));
}
