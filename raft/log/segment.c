#include "raft/log/segment.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "src/base/codec.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/base/log.h"

#define FRAME_MAGIC SLICE("TRL\x01")

enum {
    NAME_DIGITS = 16,
    /* The file is extended with zeros in steps of this size, because a sync that does not grow the
     * file needs no commit of the file system's journal. */
    FILL_BYTES = 256 * KIB,
};

bool segment_list(const char *folder, GArray **out, struct error *err) {
    return folder_list_numbered(folder, NAME_DIGITS, "segment", out, err);
}

char *segment_path(const char *folder, uint64_t number) {
    return g_strdup_printf("%s/%016" PRIx64 ".segment", folder, number);
}

bool segment_open(const char *folder, uint64_t number, bool create, struct segment **out,
                  struct error *err) {
    g_autofree char *path = segment_path(folder, number);
    int fd = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600);
    if (fd < 0)
        return error_errno(err, "open %s", path);
    *out = g_new(struct segment, 1);
    **out = (struct segment){.number = number, .path = g_steal_pointer(&path), .fd = fd};
    return true;
}

void segment_close(struct segment *segment) {
    close(segment->fd);
    g_free(segment->path);
    g_free(segment);
}

/* The CRC covers the segment's number and the frame's offset, so a copy of a frame inside an entry
 * is not mistaken for a real frame. */
static uint32_t frame_crc(const struct segment *segment, uint64_t offset, struct slice body) {
    char place[16];
    codec_store(place, segment->number, 8);
    codec_store(place + 8, offset, 8);
    return crc_32c(crc_32c(0, slice_at(place, sizeof place)), body);
}

/* Returns the frame's body, or NO_SLICE unless an intact frame starts at `offset`. */
static struct slice frame_at(const struct segment *segment, struct slice file, uint64_t offset) {
    struct cursor cursor = {.rest = slice_skip(file, offset)};
    struct slice magic = cursor_raw(&cursor, FRAME_MAGIC.len);
    uint64_t len = cursor_fixed(&cursor, 4);
    uint64_t crc = cursor_fixed(&cursor, 4);
    struct slice body = cursor_raw(&cursor, len);
    bool is_intact = !cursor.failed && slice_equal(magic, FRAME_MAGIC) &&
                     crc == frame_crc(segment, offset, body);
    return is_intact ? body : NO_SLICE;
}

static bool has_frame_after(const struct segment *segment, struct slice file, uint64_t offset) {
    for (offset++; offset < file.len; offset++)
        if (file.ptr[offset] == FRAME_MAGIC.ptr[0] && frame_at(segment, file, offset).ptr)
            return true;
    return false;
}

static bool is_all_zeros(struct slice bytes) {
    return bytes.len == 0 || (!bytes.ptr[0] && !memcmp(bytes.ptr, bytes.ptr + 1, bytes.len - 1));
}

bool segment_load(struct segment *segment, bool may_be_torn, frame_visitor *visit, void *context,
                  struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice file;
    /* The sync of the last frame may have failed, which leaves the frame in the page cache only. No
     * frame may be written after such a one, so the last segment is read from the disk itself. */
    return (may_be_torn ? uncached_load : file_load)(segment->path, &arena, &file, err) &&
           segment_parse(segment, file, may_be_torn, visit, context, err);
}

bool segment_parse(struct segment *segment, struct slice file, bool may_be_torn,
                   frame_visitor *visit, void *context, struct error *err) {
    for (struct slice body; (body = frame_at(segment, file, segment->size)).ptr;) {
        if (!visit(context, segment, segment->size + SEGMENT_FRAME_HEADER, body, err))
            return error_wrap(err, "%s", segment->path);
        segment->size += SEGMENT_FRAME_HEADER + body.len;
        segment->frames++;
    }
    bool ends_well = may_be_torn ? !has_frame_after(segment, file, segment->size)
                                 : segment->size && is_all_zeros(slice_skip(file, segment->size));
    return ends_well || error_set(err, ERR_CORRUPT, "%s is damaged at byte %" PRIu64, segment->path,
                                  segment->size);
}

static bool sync_name(const struct segment *segment, struct error *err) {
    g_autofree char *folder = g_path_get_dirname(segment->path);
    return folder_try_sync(folder, err);
}

bool segment_settle(struct segment *segment, struct error *err) {
    if (ftruncate(segment->fd, (off_t)segment->size) != 0)
        return error_errno(err, "cut %s", segment->path);
    segment->filled = segment->size;
    return file_try_sync(segment->fd, segment->path, err) && sync_name(segment, err);
}

static bool fill_from(struct segment *segment, uint64_t offset, struct error *err) {
    segment->filled = offset + FILL_BYTES - offset % FILL_BYTES;
    return file_write_zeros(segment->fd, offset, segment->filled, err);
}

void segment_frame(const struct segment *segment, GString *body) {
    char header[SEGMENT_FRAME_HEADER];
    memcpy(header, FRAME_MAGIC.ptr, FRAME_MAGIC.len);
    codec_store(header + 4, body->len, 4);
    codec_store(header + 8, frame_crc(segment, segment->size, slice_of_string(body)), 4);
    g_string_prepend_len(body, header, sizeof header);
}

bool segment_try_append(struct segment *segment, struct slice frame, struct error *err) {
    uint64_t end = segment->size + frame.len;
    if (!file_write_at(segment->fd, frame, segment->size, err) ||
        (end > segment->filled && !fill_from(segment, end, err)))
        return error_wrap(err, "%s", segment->path);
    if (!file_try_sync(segment->fd, segment->path, err) ||
        (segment->size == 0 && !sync_name(segment, err)))
        return false;
    segment->size = end;
    segment->frames++;
    return true;
}

void segment_append(struct segment *segment, struct slice frame) {
    struct error err;
    if (!segment_try_append(segment, frame, &err))
        log_fatal("write the Raft log: %s", err.cause);
}
