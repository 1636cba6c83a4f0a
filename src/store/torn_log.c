/* The format is that of LevelDB's doc/log_format.md. */
#include "src/store/torn_log.h"

#include <fcntl.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/codec.h"
#include "src/base/crc.h"
#include "src/base/date.h"
#include "src/base/file.h"
#include "src/base/log.h"
#include "src/store/wal.h"

enum {
    BLOCK_BYTES = 32 * KIB,
    HEADER_BYTES = 7, /* CRC, length and type. */
    TYPE_AT = 6,
};

static uint32_t masked_crc(struct slice bytes) {
    uint32_t crc = crc_32c(0, bytes);
    return (crc >> 15 | crc << 17) + 0xa282ead8;
}

/* A record that the end of the file cuts short is no damage: LevelDB drops it by itself. */
static size_t intact_bytes(struct slice log) {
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
        if (len > room ||
            GUINT32_SWAP_LE_BE(crc) != masked_crc(slice_at(log.ptr + at + TYPE_AT, len - TYPE_AT)))
            return at;
        at += len;
    }
    return log.len;
}

/* Appends a size_t to `lengths` for what stays of each log, and all that goes to `tails`. */
static bool plan_cut(const GPtrArray *logs, GArray *lengths, GString *tails, struct error *err) {
    for (size_t i = 0; i < logs->len; i++) {
        AUTO_ARENA arena = {0};
        struct slice log;
        if (!file_load(logs->pdata[i], &arena, &log, err))
            return false;
        size_t kept = tails->len ? 0 : intact_bytes(log);
        g_array_append_val(lengths, kept);
        slice_append(tails, slice_skip(log, kept));
    }
    return true;
}

static bool shorten(const char *path, size_t len, struct error *err) {
    AUTO_FD fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || ftruncate(fd, (off_t)len) != 0)
        return error_errno(err, "cut %s", path);
    file_sync(fd, path);
    return true;
}

bool torn_log_cut(const char *folder, struct error *err) {
    g_autoptr(GPtrArray) logs = NULL;
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GString) tails = g_string_new(NULL);
    if (!wal_list(folder, &logs, err) || !plan_cut(logs, lengths, tails, err))
        return false;
    if (tails->len == 0)
        return true;
    g_autofree char *aside = g_strconcat(folder, "/cut-", date_iso(clock_wall_ms()).text, NULL);
    log_warning("the log of %s is torn, so its last %zu bytes go to %s", folder, tails->len, aside);
    if (!file_replace(aside, slice_of_string(tails), err))
        return false;
    /* Newest first, so that a crash in between leaves no gap. */
    for (size_t i = logs->len; i > 0; i--)
        if (!shorten(logs->pdata[i - 1], g_array_index(lengths, size_t, i - 1), err))
            return false;
    return true;
}
