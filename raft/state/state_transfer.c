#include "raft/state/state_transfer.h"

#include <fcntl.h>
#include <unistd.h>

#include "raft/state/rows.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/peer/call.h"
#include "src/store/corruption.h"
#include "src/store/merge.h"

#define PARTIAL_FILE TRANSFER_FILE ".part"

enum {
    PIECE_BYTES = 128 * KIB,
    PIECE_HEADER = 8, /* A length and a CRC. An empty piece ends the file. */
};

bool state_transfer_scan(struct snapshot *snapshot, piece_visitor *visit, void *context,
                         struct error *err) {
    g_autoptr(scan_t) scan = scan_open(snapshot, SLICE(""), STORE_KEYS_END);
    g_autoptr(GString) piece = g_string_new(NULL);
    struct slice key;
    struct slice value;
    for (bool has_row = true; has_row;) {
        has_row = scan_next(scan, &key, &value);
        if (has_row && !slice_starts_with(key, STORE_LOCAL_PREFIX)) {
            codec_put_bytes(piece, key);
            codec_put_bytes(piece, value);
        }
        if (piece->len < (has_row ? PIECE_BYTES : 1))
            continue;
        if (!visit(context, slice_of_string(piece), err))
            return false;
        g_string_truncate(piece, 0);
    }
    return scan_status(scan, err);
}

static bool send_piece(void *request, struct slice piece, struct error *err) {
    return peer_request_send_piece(request, piece, err);
}

bool state_transfer_handle(void *context, struct peer_request *request, struct error *err) {
    uint64_t least_index = cursor_varint(&request->body);
    g_autoptr(snapshot_t) snapshot = store_snapshot(context);
    struct progress progress;
    if (!peer_request_check(request, err) || !progress_read(snapshot, &progress, err))
        return false;
    if (progress.index < least_index)
        return error_set(err, ERR_UNAVAILABLE, "it has applied only entry %" PRIu64,
                         progress.index);
    codec_put_varint(request->answer, progress.index);
    return state_transfer_scan(snapshot, send_piece, request, err);
}

static bool write_piece(int fd, uint64_t *offset, struct slice piece, struct error *err) {
    char header[PIECE_HEADER];
    codec_store(header, piece.len, 4);
    codec_store(header + 4, ~crc_32c(0, piece), 4);
    uint64_t start = *offset;
    *offset += sizeof header + piece.len;
    return file_write_at(fd, slice_at(header, sizeof header), start, err) &&
           file_write_at(fd, piece, start + sizeof header, err);
}

static bool save_answer(struct call *call, const char *path, uint64_t *index, struct error *err) {
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "create %s", path);
    struct cursor body = {0};
    for (uint64_t offset = 0; !call->is_answered;)
        if (!call_next(call, &body, err) ||
            !write_piece(fd, &offset, call->is_answered ? SLICE("") : body.rest, err))
            return false;
    *index = cursor_varint(&body);
    file_sync(fd, path);
    return true;
}

bool state_transfer_download(struct peers *peers, uint64_t source, uint64_t least_index,
                             const char *folder, uint64_t *index, struct error *err) {
    g_autofree char *path = g_build_filename(folder, PARTIAL_FILE, NULL);
    g_autoptr(GString) request = g_string_new(NULL);
    codec_put_varint(request, least_index);
    AUTO_CALL call = {0};
    if (call_begin(&call, peers, source, CALL_STATE, slice_of_string(request), err) &&
        save_answer(&call, path, index, err))
        return true;
    unlink(path);
    return false;
}

static bool read_exactly(int fd, uint64_t *offset, GString *out, size_t len, struct error *err) {
    size_t got;
    g_string_set_size(out, len);
    if (!file_read_at(fd, out->str, len, *offset, &got, err))
        return false;
    *offset += len;
    return got == len || error_set(err, ERR_CORRUPT, "it is cut short");
}

static bool read_piece(int fd, uint64_t *offset, GString *piece, struct error *err) {
    if (!read_exactly(fd, offset, piece, PIECE_HEADER, err))
        return false;
    struct cursor header = {.rest = slice_of_string(piece)};
    size_t len = cursor_fixed(&header, 4);
    /* The CRC is stored inverted, so that zeros are not read as the empty piece that ends the
     * file. */
    uint32_t crc = ~(uint32_t)cursor_fixed(&header, 4);
    if (!read_exactly(fd, offset, piece, MIN(len, FRAME_BYTES_MAX), err))
        return false;
    return crc == crc_32c(0, slice_of_string(piece)) ||
           error_set(err, ERR_CORRUPT, "it is damaged");
}

bool state_transfer_merge(void *merge, struct slice piece, struct error *err) {
    for (struct cursor rows = {.rest = piece}; rows.rest.len;) {
        struct slice key = cursor_bytes(&rows);
        struct slice value = cursor_bytes(&rows);
        if (rows.failed)
            return error_set(err, ERR_CORRUPT, "a row is malformed");
        merge_row(merge, key, value);
    }
    return true;
}

static bool merge_file(struct store *store, const char *path, struct error *err) {
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open it");
    g_autoptr(merge_t) merge = merge_begin(store);
    g_autoptr(GString) piece = g_string_new(NULL);
    uint64_t offset = 0;
    do {
        if (!read_piece(fd, &offset, piece, err) ||
            !state_transfer_merge(merge, slice_of_string(piece), err))
            return false;
    } while (piece->len);
    return merge_finish(merge, err);
}

bool state_transfer_resume(struct store *store, struct error *err) {
    const char *folder = store_path(store);
    g_autofree char *partial = g_build_filename(folder, PARTIAL_FILE, NULL);
    g_autofree char *whole = g_build_filename(folder, TRANSFER_FILE, NULL);
    if (!state_transfer_is_sealed(folder))
        return file_remove(partial, err);
    /* A crash may have come between the rename and the sync of the folder. */
    folder_sync(folder);
    if (merge_file(store, whole, err))
        return file_remove(whole, err);
    error_prefix(err, "install the state in %s", whole);
    if (err->code == ERR_CORRUPT || corruption_is_disk_error(err->cause))
        corruption_report(STORE_METADATA, err->cause);
    return false;
}

bool state_transfer_seal(const char *folder, struct error *err) {
    g_autofree char *partial = g_build_filename(folder, PARTIAL_FILE, NULL);
    g_autofree char *whole = g_build_filename(folder, TRANSFER_FILE, NULL);
    return file_rename(partial, whole, err);
}

bool state_transfer_is_sealed(const char *folder) {
    g_autofree char *whole = g_build_filename(folder, TRANSFER_FILE, NULL);
    return g_file_test(whole, G_FILE_TEST_EXISTS);
}

bool state_transfer_install(struct store *store, struct error *err) {
    return state_transfer_seal(store_path(store), err) && state_transfer_resume(store, err);
}
