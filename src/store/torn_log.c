/* The format is that of LevelDB's doc/log_format.md. */
#include "src/store/torn_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/codec.h"
#include "src/base/date.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/base/log.h"
#include "src/store/wal.h"

enum {
    BLOCK_BYTES = 32 * KIB,
    HEADER_BYTES = 7, /* CRC, length and type. */
    TYPE_AT = 6,
    SECTOR_BYTES = 512,
    TAG_LOG_NUMBER = 2, /* Every edit in a MANIFEST but the first starts with this field. */
};

enum record_type {
    TYPE_FULL = 1,
    TYPE_FIRST = 2,
    TYPE_LAST = 4,
};

struct intact_part {
    size_t len;
    size_t damage_end; /* Where the damaged record that follows claims to end. */
    /* For a MANIFEST: the oldest log that is still needed, according to the last edit that was
     * begun and to the last complete edit. */
    uint64_t begun_log_number;
    uint64_t log_number;
};

static uint32_t masked_crc(struct slice bytes) {
    uint32_t crc = crc_32c(0, bytes);
    return (crc >> 15 | crc << 17) + 0xa282ead8;
}

static void note_edit(struct intact_part *part, enum record_type type, struct slice payload) {
    struct cursor edit = {.rest = payload};
    if (type == TYPE_FULL || type == TYPE_FIRST)
        part->begun_log_number = cursor_varint(&edit) == TAG_LOG_NUMBER ? cursor_varint(&edit) : 0;
    if (type == TYPE_FULL || type == TYPE_LAST)
        part->log_number = part->begun_log_number;
}

/* A record that the end of the file cuts short is no damage: LevelDB drops it by itself. */
static struct intact_part find_intact_part(struct slice log) {
    struct intact_part part = {.len = log.len};
    for (size_t at = 0; at + HEADER_BYTES <= log.len;) {
        size_t room = BLOCK_BYTES - at % BLOCK_BYTES;
        if (room < HEADER_BYTES) {
            at += room;
            continue;
        }
        struct cursor header = {.rest = slice_skip(log, at)};
        uint32_t crc = (uint32_t)cursor_fixed(&header, 4);
        uint16_t payload_len = (uint16_t)cursor_fixed(&header, 2);
        size_t len = HEADER_BYTES + GUINT16_SWAP_LE_BE(payload_len);
        if (len <= room && at + len > log.len)
            break;
        if (len > room || GUINT32_SWAP_LE_BE(crc) !=
                              masked_crc(slice_at(log.ptr + at + TYPE_AT, len - TYPE_AT))) {
            part.len = at;
            part.damage_end = at + len;
            break;
        }
        note_edit(&part, (uint8_t)log.ptr[at + TYPE_AT],
                  slice_at(log.ptr + at + HEADER_BYTES, len - HEADER_BYTES));
        at += len;
    }
    return part;
}

/* For each log, appends the length to keep to `lengths`, as a size_t, and the bytes to cut off to
 * `tails`. All logs after a damaged one are cut off whole. */
static bool plan_cut(const GPtrArray *logs, GArray *lengths, GString *tails, struct error *err) {
    for (size_t i = 0; i < logs->len; i++) {
        AUTO_ARENA arena = {0};
        struct slice log;
        if (!uncached_load(logs->pdata[i], &arena, &log, err))
            return false;
        size_t kept = tails->len ? 0 : find_intact_part(log).len;
        g_array_append_val(lengths, kept);
        slice_append(tails, slice_skip(log, kept));
    }
    return true;
}

static bool truncate_file(const char *path, size_t len, struct error *err) {
    AUTO_FD fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || ftruncate(fd, (off_t)len) != 0)
        return error_errno(err, "cut %s", path);
    file_sync(fd, path);
    return true;
}

static bool save_tail(const char *folder, const char *what, struct slice tail, struct error *err) {
    g_autofree char *path =
        g_strconcat(folder, "/cut-", what, "-", date_iso(clock_wall_ms()).text, NULL);
    log_warning("the %s of %s is torn, so its last %zu bytes go to %s", what, folder, tail.len,
                path);
    return file_replace(path, tail, err);
}

static bool cut_logs(const char *folder, struct error *err) {
    g_autoptr(GPtrArray) logs = NULL;
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GString) tails = g_string_new(NULL);
    if (!wal_list(folder, &logs, err) || !plan_cut(logs, lengths, tails, err))
        return false;
    if (tails->len == 0)
        return true;
    if (!save_tail(folder, "log", slice_of_string(tails), err))
        return false;
    /* Newest first, so that a crash in between leaves no gap. */
    for (size_t i = logs->len; i > 0; i--)
        if (!truncate_file(logs->pdata[i - 1], g_array_index(lengths, size_t, i - 1), err))
            return false;
    return true;
}

/* Whether the damaged record runs into sectors that were never written, and nothing follows. */
static bool ends_unwritten(struct slice file, struct intact_part part) {
    size_t written = file.len;
    while (written && !file.ptr[written - 1])
        written--;
    size_t first_unwritten = (written + SECTOR_BYTES - 1) / SECTOR_BYTES * SECTOR_BYTES;
    return first_unwritten < MIN(part.damage_end, file.len);
}

/* LevelDB removes files only once an edit is synced, so a lost edit can be left out if the log that
 * was needed before it is still there. LevelDB itself checks that the tables exist. It also copies
 * the MANIFEST to a new file at once, so a MANIFEST that is complete only in the page cache does no
 * harm. */
static bool cut_manifest(const char *folder, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice current;
    struct slice manifest;
    struct error left_to_leveldb;
    if (!file_load(arena_printf(&arena, "%s/CURRENT", folder), &arena, &current, &left_to_leveldb))
        return true;
    struct slice name = slice_split(&current, '\n');
    const char *path = arena_printf(&arena, "%s/%.*s", folder, SLICE_ARGS(name));
    if (!slice_starts_with(name, SLICE("MANIFEST-")) ||
        !file_load(path, &arena, &manifest, &left_to_leveldb))
        return true;
    struct intact_part part = find_intact_part(manifest);
    const char *log = arena_printf(&arena, "%s/%06" PRIu64 ".log", folder, part.log_number);
    if (!ends_unwritten(manifest, part) || !g_file_test(log, G_FILE_TEST_EXISTS))
        return true;
    return save_tail(folder, "manifest", slice_skip(manifest, part.len), err) &&
           truncate_file(path, part.len, err);
}

bool torn_log_cut(const char *folder, struct error *err) {
    return cut_manifest(folder, err) && cut_logs(folder, err);
}

bool torn_log_delete_cuts(const char *folder, struct error *err) {
    GError *failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &failure);
    if (!listing)
        return error_from_glib(err, failure);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, "cut-") && !file_remove(path, err))
            return false;
    }
    return true;
}
