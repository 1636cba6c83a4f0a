/* The format of a table is that of LevelDB's doc/table_format.md. */
#include "src/store/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "src/base/codec.h"
#include "src/base/io/file.h"
#include "src/store/store_internal.h"

enum {
    FIRST_ROW_BYTES = 64 * KIB, /* More than any key takes. */
    KEY_TRAILER_BYTES = 8,      /* The sequence number and the type, which follow each key. */
};

/* This is DBImpl::TEST_CompactRange, which leveldb_compact_range calls for each level. If a release
 * of LevelDB changes it, the link fails. A leveldb::Slice is laid out as a struct slice. */
void compact_level(
    void *db, int level, const struct slice *first,
    const struct slice *last) __asm__("_ZN7leveldb6DBImpl17TEST_CompactRangeEiPKNS_5SliceES3_");

void tables_push_down(struct store *store, int level, struct slice first, struct slice last) {
    /* A leveldb_t holds only the pointer to its DBImpl. */
    compact_level(*(void **)store->db, level, &first, &last);
}

/* LevelDB prints a line "--- level N ---" for each level, and " NUMBER:SIZE[...]" for each table.
 */
GArray *tables_list(struct store *store) {
    GArray *tables = g_array_new(FALSE, FALSE, sizeof(struct table));
    AUTO_LEVELDB text = leveldb_property_value(store->db, "leveldb.sstables");
    struct table table = {.level = -1};
    for (struct slice rest = slice_of(text); rest.len;) {
        struct slice line = slice_split(&rest, '\n');
        if (slice_starts_with(line, SLICE("---"))) {
            table.level++;
        } else {
            table.number = g_ascii_strtoull(line.ptr, NULL, 10);
            g_array_append_val(tables, table);
        }
    }
    return tables;
}

int tables_deepest_level(struct store *store) {
    g_autoptr(GArray) tables = tables_list(store);
    return tables->len ? MAX(1, g_array_index(tables, struct table, tables->len - 1).level) : 1;
}

bool tables_list_files(struct store *store, GArray **out, struct error *err) {
    GError *failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(store->path, 0, &failure);
    if (!listing)
        return error_from_glib(err, failure);
    *out = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (const char *name; (name = g_dir_read_name(listing));) {
        char *suffix;
        uint64_t number = g_ascii_strtoull(name, &suffix, 10);
        if (g_str_equal(suffix, ".ldb"))
            g_array_append_val(*out, number);
    }
    return true;
}

/* Tables are not compressed, so the file begins with its first row. */
bool tables_read_first_key(struct store *store, uint64_t number, struct arena *arena,
                           struct slice *out, struct error *err) {
    g_autofree char *path = g_strdup_printf("%s/%06" PRIu64 ".ldb", store->path, number);
    *out = NO_SLICE;
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    /* overrides.c reports a missing table as ENODATA. */
    if (fd < 0)
        return errno == ENOENT || errno == ENODATA || error_errno(err, "open %s", path);
    g_autofree char *bytes = g_malloc(FIRST_ROW_BYTES);
    size_t got;
    if (!file_read_at(fd, bytes, FIRST_ROW_BYTES, 0, &got, err))
        return error_wrap(err, "%s", path);
    struct cursor row = {.rest = slice_at(bytes, got)};
    uint64_t shared_len = cursor_varint(&row);
    uint64_t key_len = cursor_varint(&row);
    cursor_varint(&row);
    struct slice key = cursor_raw(&row, key_len);
    if (row.failed || shared_len || key.len < KEY_TRAILER_BYTES)
        return error_set(err, ERR_CORRUPT, "the first row of %s is damaged", path);
    *out = arena_copy(arena, slice_head(key, key.len - KEY_TRAILER_BYTES));
    return true;
}
