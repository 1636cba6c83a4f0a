#include "src/node/copies/copy_state.h"

#include "raft/state/rows.h"
#include "src/base/codec.h"
#include "src/base/hash/crc.h"
#include "src/base/log.h"
#include "src/chunk/compress.h"
#include "src/node/copies/copy_files.h"

#define STATE_DRAFT COPY_STATE ".new"
#define STATE_MAGIC SLICE("TMS\x01")

enum {
    FILE_HEADER = 4 + 8 + 4,  /* The magic, the index and a CRC. */
    PIECE_HEADER = 4 + 4 + 4, /* The stored length, the plain length and a CRC. */
    STEP_BYTES = 2 * MIB,     /* For each call to a drive. */
};

/* The CRC covers the piece's place, so a block of an older file is not taken for it. It is
 * inverted, so that zeros are not taken for the empty piece that ends the file. */
static uint32_t piece_crc(uint64_t index, uint64_t offset, size_t plain_len, struct slice stored) {
    char place[20];
    codec_store(place, index, 8);
    codec_store(place + 8, offset, 8);
    codec_store(place + 16, plain_len, 4);
    return ~crc_32c(crc_32c(0, slice_at(place, sizeof place)), stored);
}

struct writer {
    struct state_writing *writing;
    GString *unwritten; /* It begins at writing->file_bytes. */
};

static void give_up_on(struct state_writing *writing, struct drive *drive,
                       const struct error *err) {
    log_warning("cannot copy the metadata to drive %s: %s", drive->path, err->cause);
    writing->drives &= ~DRIVE_BIT(drive);
}

static void flush(struct writer *writer) {
    struct state_writing *writing = writer->writing;
    g_autoptr(GBytes) bytes = g_bytes_new(writer->unwritten->str, writer->unwritten->len);
    struct drive_call *calls[DRIVE_SLOTS] = {0};
    FOR_EACH_SLOT(slot, writing->drives) {
        calls[slot] = copy_file_begin_write(writing->set->slots[slot], WRITE_PLAIN, STATE_DRAFT,
                                            writing->file_bytes, bytes);
    }
    FOR_EACH_SLOT(slot, writing->drives) {
        struct error err;
        if (!drive_call_end(calls[slot], &err))
            give_up_on(writing, writing->set->slots[slot], &err);
    }
    writing->file_bytes += writer->unwritten->len;
    g_string_truncate(writer->unwritten, 0);
}

static bool write_piece(void *context, struct slice piece, struct error *err) {
    struct writer *writer = context;
    struct state_writing *writing = writer->writing;
    if (*writing->stop)
        return error_set(err, ERR_UNAVAILABLE, "the node is stopping");
    g_autofree char *room = g_malloc(piece.len);
    struct slice compressed = piece.len ? compress_if_smaller(piece, room) : NO_SLICE;
    struct slice stored = compressed.ptr ? compressed : piece;
    uint64_t offset = writing->file_bytes + writer->unwritten->len;
    codec_put_fixed(writer->unwritten, stored.len, 4);
    codec_put_fixed(writer->unwritten, piece.len, 4);
    codec_put_fixed(writer->unwritten, piece_crc(writing->index, offset, piece.len, stored), 4);
    slice_append(writer->unwritten, stored);
    writing->plain_bytes += piece.len;
    if (writer->unwritten->len >= STEP_BYTES || piece.len == 0)
        flush(writer);
    return writing->drives || error_set(err, ERR_UNAVAILABLE, "no drive takes it");
}

static bool write_drafts(struct state_writing *writing, struct store *store, struct error *err) {
    g_autoptr(snapshot_t) snapshot = store_snapshot(store);
    struct progress progress;
    if (!progress_read(snapshot, &progress, err))
        return false;
    writing->index = progress.index;
    g_autoptr(GString) unwritten = g_string_new(NULL);
    slice_append(unwritten, STATE_MAGIC);
    codec_put_fixed(unwritten, writing->index, 8);
    codec_put_fixed(unwritten, crc_32c(0, slice_of_string(unwritten)), 4);
    struct writer writer = {writing, unwritten};
    return state_transfer_scan(snapshot, write_piece, &writer, err) &&
           write_piece(&writer, SLICE(""), err);
}

bool copy_state_write(struct state_writing *writing, struct store *store, struct error *err) {
    bool is_whole = write_drafts(writing, store, err);
    FOR_EACH_SLOT(slot, writing->drives) {
        struct drive *drive = writing->set->slots[slot];
        struct error failure;
        if (!(is_whole ? copy_file_rename(drive, STATE_DRAFT, COPY_STATE, &failure)
                       : copy_file_remove(drive, STATE_DRAFT, &failure)))
            give_up_on(writing, drive, &failure);
    }
    return is_whole || !writing->drives;
}

static bool fail_as_damaged(const struct drive *drive, struct error *err) {
    return error_set(err, ERR_CORRUPT, "%s/" COPY_STATE " is damaged", drive->path);
}

bool copy_state_read_index(struct drive *drive, uint64_t *index, struct error *err) {
    g_autoptr(GBytes) header = NULL;
    if (!copy_file_require(drive, COPY_STATE, 0, FILE_HEADER, &header, err))
        return false;
    struct cursor cursor = {.rest = slice_of_bytes(header)};
    uint32_t crc = crc_32c(0, slice_head(cursor.rest, FILE_HEADER - 4));
    bool is_known = slice_equal(cursor_raw(&cursor, STATE_MAGIC.len), STATE_MAGIC);
    *index = cursor_fixed(&cursor, 8);
    return (is_known && cursor_fixed(&cursor, 4) == crc && cursor_done(&cursor)) ||
           fail_as_damaged(drive, err);
}

struct reader {
    struct drive *drive;
    uint64_t index;
    uint64_t offset;
    GBytes *window;
    struct slice rest; /* What the window holds from `offset` on. */
};

static void release_reader(struct reader *reader) {
    g_bytes_unref(reader->window);
}

/* *out is valid until the next call. */
static bool take(struct reader *reader, size_t len, struct slice *out, struct error *err) {
    if (reader->rest.len < len) {
        g_clear_pointer(&reader->window, g_bytes_unref);
        if (!copy_file_require(reader->drive, COPY_STATE, reader->offset, MAX(len, STEP_BYTES),
                               &reader->window, err))
            return false;
        reader->rest = slice_of_bytes(reader->window);
    }
    *out = slice_head(reader->rest, len);
    reader->rest = slice_skip(reader->rest, len);
    reader->offset += len;
    return out->len == len || fail_as_damaged(reader->drive, err);
}

static bool read_piece(struct reader *reader, GString *piece, struct error *err) {
    uint64_t offset = reader->offset;
    struct cursor header = {0};
    if (!take(reader, PIECE_HEADER, &header.rest, err))
        return false;
    size_t stored_len = cursor_fixed(&header, 4);
    size_t plain_len = cursor_fixed(&header, 4);
    uint64_t crc = cursor_fixed(&header, 4);
    struct slice stored;
    if (!take(reader, MIN(stored_len, FRAME_BYTES_MAX), &stored, err))
        return false;
    if (crc != piece_crc(reader->index, offset, plain_len, stored))
        return fail_as_damaged(reader->drive, err);
    g_string_set_size(piece, plain_len);
    if (stored.len != plain_len)
        return decompress_exactly(stored, piece->str, plain_len) ||
               fail_as_damaged(reader->drive, err);
    memcpy(piece->str, stored.ptr, stored.len);
    return true;
}

bool copy_state_read(struct drive *drive, piece_visitor *visit, void *context, struct error *err) {
    AUTO(release_reader) struct reader reader = {drive, .offset = FILE_HEADER};
    g_autoptr(GString) piece = g_string_new(NULL);
    if (!copy_state_read_index(drive, &reader.index, err))
        return false;
    while (read_piece(&reader, piece, err)) {
        if (piece->len == 0)
            return true;
        if (!visit(context, slice_of_string(piece), err))
            break;
    }
    return false;
}
