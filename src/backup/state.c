#include "src/backup/state.h"

#include "keys/records/backlog_record.h"
#include "keys/records/hold_record.h"
#include "keys/records/roster.h"
#include "raft/consensus/consensus.h"
#include "src/base/hash/crc.h"
#include "src/object/pause.h"

enum {
    ROW_BYTES_MAX = 64 * MIB
};

struct state_writer {
    struct snapshot *snapshot;
    struct scan *scan;
    GString *unsent;
    uint32_t crc;
    bool has_ended;
};

struct state_writer *state_writer_new(struct snapshot *snapshot) {
    struct state_writer *writer = g_new0(struct state_writer, 1);
    writer->snapshot = snapshot;
    writer->scan = scan_open(snapshot, SLICE(""), STORE_KEYS_END);
    writer->unsent = g_string_new(NULL);
    return writer;
}

void state_writer_free(struct state_writer *writer) {
    if (!writer)
        return;
    scan_close(writer->scan);
    snapshot_release(writer->snapshot);
    g_string_free(writer->unsent, TRUE);
    g_free(writer);
}

static bool is_left_out(struct slice key) {
    return slice_starts_with(key, STORE_LOCAL_PREFIX) || slice_equal(key, ROSTER_KEY) ||
           slice_equal(key, TERM_KEY) || slice_equal(key, HOLDS_KEY) ||
           slice_equal(key, PAUSE_KEY) || slice_equal(key, BACKFILL_KEY) ||
           slice_equal(key, STACKED_CHUNKS_KEY);
}

/* These families say where chunks lie, which a restore works out for itself. */
static bool is_family_left_out(enum family family) {
    return family == FAMILY_COUNT || family == FAMILY_QUEUE || family == FAMILY_EXTENT ||
           family == FAMILY_WASTE || family == FAMILY_STACK || family == FAMILY_SKETCH ||
           family == FAMILY_BACKLOG;
}

static void add_row(struct state_writer *writer, struct slice key, struct slice stored) {
    size_t start = writer->unsent->len;
    codec_put_bytes(writer->unsent, key);
    codec_put_bytes(writer->unsent, stored);
    writer->crc = crc_32c(writer->crc, slice_skip(slice_of_string(writer->unsent), start));
}

/* The stream ends with a row that has an empty key, and whose value is the CRC of all before it. */
static bool write_next(struct state_writer *writer, struct error *err) {
    struct slice key;
    struct slice stored;
    if (!scan_next(writer->scan, &key, &stored)) {
        char crc[sizeof writer->crc];
        codec_store(crc, writer->crc, sizeof crc);
        add_row(writer, SLICE(""), slice_at(crc, sizeof crc));
        writer->has_ended = true;
        return scan_status(writer->scan, err);
    }
    enum family family = family_of(key);
    AUTO_ARENA arena = {0};
    if (is_family_left_out(family))
        scan_seek(writer->scan, key_prefix_end(&arena, family_prefix(family)));
    else if (!is_left_out(key))
        add_row(writer, key, stored);
    return true;
}

bool state_writer_fill(struct state_writer *writer, char *out, size_t room, size_t *len,
                       struct error *err) {
    while (writer->unsent->len < room && !writer->has_ended)
        if (!write_next(writer, err))
            return false;
    *len = MIN(writer->unsent->len, room);
    memcpy(out, writer->unsent->str, *len);
    g_string_erase(writer->unsent, 0, (gssize)*len);
    return true;
}

void state_reader_release(struct state_reader *reader) {
    if (reader->unread)
        g_string_free(g_steal_pointer(&reader->unread), TRUE);
}

static bool refuse(struct error *err) {
    return error_set(err, ERR_CORRUPT, "the copy of the metadata is damaged or cut short");
}

bool state_reader_feed(struct state_reader *reader, struct slice bytes, struct error *err) {
    if (!reader->unread)
        reader->unread = g_string_new(NULL);
    slice_append(reader->unread, bytes);
    struct slice rest = slice_of_string(reader->unread);
    while (!reader->has_ended) {
        struct cursor cursor = {.rest = rest};
        struct slice key = cursor_bytes(&cursor);
        struct slice stored = cursor_bytes(&cursor);
        if (cursor.failed)
            break;
        reader->has_ended = key.len == 0;
        if (reader->has_ended && cursor_fixed(&(struct cursor){.rest = stored}, 4) != reader->crc)
            return refuse(err);
        if (!reader->has_ended && !reader->visit(key, stored, reader->context, err))
            return false;
        reader->crc = crc_32c(reader->crc, slice_head(rest, rest.len - cursor.rest.len));
        rest = cursor.rest;
    }
    g_string_erase(reader->unread, 0, (gssize)(reader->unread->len - rest.len));
    return rest.len <= ROW_BYTES_MAX || refuse(err);
}

bool state_reader_end(const struct state_reader *reader, struct error *err) {
    return (reader->has_ended && reader->unread->len == 0) || refuse(err);
}
