#include "src/node/copies/copy_log.h"

#include "raft/log/log_check.h"
#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/node/copies/copy_files.h"

struct outline {
    uint64_t frames;
    uint64_t size;
    uint64_t last_frame_offset;
};

static bool note_frame(void *context, struct segment *segment G_GNUC_UNUSED, uint64_t offset,
                       struct slice body, struct error *err G_GNUC_UNUSED) {
    struct outline *outline = context;
    outline->frames++;
    outline->size = offset + body.len;
    outline->last_frame_offset = offset - SEGMENT_FRAME_HEADER;
    return true;
}

static bool parse(const char *folder, uint64_t number, struct slice file, bool may_be_torn,
                  struct outline *out, struct error *err) {
    g_autofree char *path = segment_path(folder, number);
    *out = (struct outline){0};
    return segment_parse(&(struct segment){.number = number, .path = path}, file, may_be_torn,
                         note_frame, out, err);
}

/* The last segment of a span may be growing, so only the span's frames are looked at. */
static bool parse_in_span(const char *folder, struct journal_span span, uint64_t number,
                          struct slice *file, struct error *err) {
    bool is_last = number == span.last_segment;
    struct outline outline;
    if (!parse(folder, number, is_last ? slice_head(*file, span.size) : *file, false, &outline,
               err))
        return false;
    *file = slice_head(*file, outline.size);
    return !is_last || outline.size == span.size ||
           error_set(err, ERR_CORRUPT, "the last segment in %s lacks frames", folder);
}

static bool load_from_drive(struct drive *drive, uint64_t number, GBytes **out, struct error *err) {
    g_autofree char *name = segment_path(COPY_FOLDER, number);
    return copy_file_require(drive, name, 0, UINT64_MAX, out, err);
}

static bool read_outline(struct drive *drive, const char *raft, uint64_t number, bool may_be_torn,
                         struct outline *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(GBytes) bytes = NULL;
    struct slice file;
    if (drive)
        return load_from_drive(drive, number, &bytes, err) &&
               parse(arena_printf(&arena, "%s/" COPY_FOLDER, drive->path), number,
                     slice_of_bytes(bytes), may_be_torn, out, err);
    g_autofree char *path = segment_path(raft, number);
    return uncached_load(path, &arena, &file, err) &&
           parse(raft, number, file, may_be_torn, out, err);
}

bool copy_log_read_tail(struct drive *drive, const char *raft, uint64_t era, struct log_tail *out,
                        struct error *err) {
    g_autoptr(GArray) numbers = NULL;
    if (!(drive ? copy_file_list_segments(drive, &numbers, err)
                : segment_list(raft, &numbers, err)))
        return false;
    if (numbers->len == 0)
        return error_set(err, ERR_CORRUPT, "the log in %s is empty", drive ? drive->path : raft);
    uint64_t first = g_array_index(numbers, uint64_t, 0);
    uint64_t number = g_array_index(numbers, uint64_t, numbers->len - 1);
    struct outline last;
    if (!read_outline(drive, raft, number, true, &last, err))
        return false;
    /* A crash may have left a new segment without a frame. */
    number -= last.frames == 0;
    if (last.frames == 0 && !read_outline(drive, raft, number, false, &last, err))
        return false;
    *out = (struct log_tail){first,
                             {era, number, last.frames},
                             last.size,
                             {era, number, last.frames - 1},
                             last.last_frame_offset};
    if (last.frames > 1 || number == first)
        return true;
    struct outline previous;
    if (!read_outline(drive, raft, number - 1, false, &previous, err))
        return false;
    out->confirmed = (struct log_position){era, number - 1, previous.frames};
    return true;
}

struct journal_span log_tail_span(const struct log_tail *tail) {
    return (struct journal_span){tail->first_segment, tail->end.segment, tail->end.frames,
                                 tail->size};
}

bool copy_log_read(struct drive *drive, struct journal_span span, uint64_t number, GBytes **out,
                   struct error *err) {
    g_autofree char *folder = g_build_filename(drive->path, COPY_FOLDER, NULL);
    g_autoptr(GBytes) bytes = NULL;
    if (!load_from_drive(drive, number, &bytes, err))
        return false;
    struct slice file = slice_of_bytes(bytes);
    if (!parse_in_span(folder, span, number, &file, err))
        return false;
    if (out)
        *out = g_bytes_new_from_bytes(bytes, 0, file.len);
    return true;
}

static bool put_segment(struct drive *drive, const char *raft, struct journal_span span,
                        uint64_t number, uint64_t *bytes, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = segment_path(raft, number);
    g_autofree char *name = segment_path(COPY_FOLDER, number);
    struct slice file;
    if (!file_load(path, &arena, &file, err))
        return !g_file_test(path, G_FILE_TEST_EXISTS);
    if (!parse_in_span(raft, span, number, &file, err)) {
        log_check_report(err);
        return false;
    }
    *bytes += file.len;
    return copy_file_put(drive, name, file, err);
}

bool copy_log_update(struct drive *drive, const char *raft, struct journal_span span, uint64_t from,
                     uint64_t *bytes, struct error *err) {
    for (uint64_t number = MAX(from, span.first_segment); number <= span.last_segment; number++)
        if (!put_segment(drive, raft, span, number, bytes, err))
            return false;
    g_autoptr(GArray) numbers = NULL;
    if (!copy_file_list_segments(drive, &numbers, err))
        return false;
    for (size_t i = 0; i < numbers->len; i++) {
        uint64_t number = g_array_index(numbers, uint64_t, i);
        g_autofree char *name = segment_path(COPY_FOLDER, number);
        if ((number < span.first_segment || number > span.last_segment) &&
            !copy_file_remove(drive, name, err))
            return false;
    }
    return true;
}
