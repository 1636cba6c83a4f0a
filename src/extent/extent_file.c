#include "src/extent/extent_file.h"

#include "src/base/codec.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/base/random.h"
#include "src/extent/stack_damage.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define LABEL_MAGIC SLICE("TEX\x01")
#define DRAFT_SUFFIX "draft"

enum {
    ID_DIGITS = 16,
    SHARD = 0, /* An extent is one shard. */
    LABEL_BYTES = 36,
    LABEL_CRC_AT = LABEL_BYTES - 4,
    SECTOR_BYTES = 4 * KIB,
    READ_BACK_BYTES = MIB,
};

static char *path_of(const struct extent_store *store, uint64_t id, const char *suffix) {
    return g_strdup_printf("%s/" EXTENT_ID_FORMAT ".%s", store->folder, id, suffix);
}

static bool measure(const struct extent_store *store, uint64_t id, uint64_t *size) {
    g_autofree char *path = path_of(store, id, EXTENT_SUFFIX);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    *size = exists ? (uint64_t)status.st_size : 0;
    return exists;
}

uint64_t extent_file_size(const struct extent_store *store, uint64_t id) {
    uint64_t size;
    return measure(store, id, &size) ? size - MIN(size, LABEL_BYTES) : 0;
}

/* The file may have been changed or removed behind the store's back, so the totals are clamped. */
static void count_file(struct extent_store *store, uint64_t id, bool is_added) {
    uint64_t size;
    if (!measure(store, id, &size))
        return;
    store->files += is_added ? 1 : -MIN(1, store->files);
    store->file_bytes += is_added ? size : -MIN(size, store->file_bytes);
}

bool extent_files_list(const struct extent_store *store, GArray **out, struct error *err) {
    return folder_list_numbered(store->folder, ID_DIGITS, EXTENT_SUFFIX, out, err);
}

bool extent_files_take_stock(struct extent_store *store, struct error *err) {
    g_autoptr(GArray) drafts = NULL;
    g_autoptr(GArray) ids = NULL;
    if (!folder_list_numbered(store->folder, ID_DIGITS, DRAFT_SUFFIX, &drafts, err) ||
        !extent_files_list(store, &ids, err))
        return false;
    for (size_t i = 0; i < drafts->len; i++) {
        g_autofree char *path = path_of(store, g_array_index(drafts, uint64_t, i), DRAFT_SUFFIX);
        if (!file_remove(path, err))
            return false;
    }
    for (size_t i = 0; i < ids->len; i++)
        count_file(store, g_array_index(ids, uint64_t, i), true);
    return true;
}

static bool write_label(int fd, const struct extent_label *label, struct error *err) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    slice_append(bytes, LABEL_MAGIC);
    codec_put_fixed(bytes, SHARD, 4);
    codec_put_fixed(bytes, label->id, 8);
    codec_put_fixed(bytes, label->generation, 8);
    codec_put_fixed(bytes, label->written_at_ts, 8);
    codec_put_fixed(bytes, crc_32c(0, slice_of_string(bytes)), 4);
    return file_write_at(fd, slice_of_string(bytes), 0, err);
}

static bool parse_label(struct slice bytes, uint64_t id, struct extent_label *out) {
    struct cursor cursor = {.rest = bytes};
    struct slice magic = cursor_raw(&cursor, LABEL_MAGIC.len);
    uint64_t shard = cursor_fixed(&cursor, 4);
    struct extent_label label;
    label.id = cursor_fixed(&cursor, 8);
    label.generation = cursor_fixed(&cursor, 8);
    label.written_at_ts = cursor_fixed(&cursor, 8);
    bool is_intact = cursor_fixed(&cursor, 4) == crc_32c(0, slice_head(bytes, LABEL_CRC_AT)) &&
                     cursor_done(&cursor) && slice_equal(magic, LABEL_MAGIC) && shard == SHARD &&
                     label.id == id;
    *out = is_intact ? label : (struct extent_label){0};
    return is_intact;
}

/* Leaves *out zeroed if the label is damaged. */
static bool load_label(int fd, uint64_t id, struct extent_label *out, struct error *err) {
    char bytes[LABEL_BYTES];
    size_t got;
    if (!file_read_at(fd, bytes, sizeof bytes, 0, &got, err))
        return error_wrap(err, "extent " EXTENT_ID_FORMAT, id);
    parse_label(slice_at(bytes, got), id, out);
    return true;
}

bool extent_file_read_label(int fd, uint64_t id, struct extent_label *out) {
    struct error ignored;
    *out = (struct extent_label){0};
    return load_label(fd, id, out, &ignored) && out->id;
}

static bool read_back(const char *path, struct slice body, struct error *err) {
    AUTO_FD fd = -1;
    if (!uncached_open(path, &fd, err))
        return false;
    g_autofree char *buffer = g_malloc(READ_BACK_BYTES);
    for (size_t at = 0; at < body.len; at += READ_BACK_BYTES) {
        struct slice wanted = slice_head(slice_skip(body, at), READ_BACK_BYTES);
        size_t got;
        if (!uncached_read_at(fd, buffer, wanted.len, LABEL_BYTES + at, &got, err))
            return false;
        if (!slice_equal(slice_at(buffer, got), wanted))
            return error_set(err, ERR_CORRUPT, "the disk does not return what was just written");
    }
    return true;
}

static bool write_draft(const char *path, const struct extent_label *label, struct slice body,
                        struct error *err) {
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "create");
    if (!write_label(fd, label, err) || !file_write_at(fd, body, LABEL_BYTES, err))
        return false;
    file_sync(fd, path);
    return read_back(path, body, err);
}

/* An earlier anchor of the same file may be about to commit, so its stamp must not be lost. */
static bool keep_higher_stamp(const char *path, const char *draft, struct extent_label label,
                              struct error *err) {
    AUTO_FD old_fd = open(path, O_RDONLY | O_CLOEXEC);
    struct extent_label old;
    if (old_fd < 0 || !extent_file_read_label(old_fd, label.id, &old) ||
        old.written_at_ts <= label.written_at_ts)
        return true;
    AUTO_FD fd = open(draft, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open");
    label.written_at_ts = old.written_at_ts;
    if (!write_label(fd, &label, err))
        return false;
    file_sync(fd, draft);
    return true;
}

static bool install(struct extent_store *store, const char *draft, const struct extent_label *label,
                    struct error *err) {
    g_autofree char *path = path_of(store, label->id, EXTENT_SUFFIX);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->files_lock);
    count_file(store, label->id, false);
    bool succeeded = keep_higher_stamp(path, draft, *label, err) && file_rename(draft, path, err) &&
                     stack_damage_forget(store, label->id, err);
    count_file(store, label->id, true);
    extent_store_note_written(store, label->id, label->written_at_ts);
    return succeeded;
}

bool extent_file_write(struct extent_store *store, const struct extent_label *label,
                       struct slice body, struct error *err) {
    g_autofree char *draft = path_of(store, random_id(), DRAFT_SUFFIX);
    if (write_draft(draft, label, body, err) && install(store, draft, label, err))
        return true;
    unlink(draft);
    return error_wrap(err, "write extent " EXTENT_ID_FORMAT, label->id);
}

/* Leaves *fd at -1 if there is no such file. */
static bool open_label(const struct extent_store *store, uint64_t id, int *fd,
                       struct extent_label *out, struct error *err) {
    g_autofree char *path = path_of(store, id, EXTENT_SUFFIX);
    *fd = open(path, O_RDWR | O_CLOEXEC);
    if (*fd < 0)
        return errno == ENOENT || error_errno(err, "open %s", path);
    return load_label(*fd, id, out, err);
}

/* The label lies in one sector, which a disk writes whole. */
static bool overwrite_label(int fd, const struct extent_label *label, struct error *err) {
    if (!write_label(fd, label, err))
        return error_wrap(err, "extent " EXTENT_ID_FORMAT, label->id);
    file_sync(fd, "an extent");
    return true;
}

bool extent_file_restamp(struct extent_store *store, const struct extent_label *label,
                         bool *is_held, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->files_lock);
    AUTO_FD fd = -1;
    struct extent_label old = {0};
    if (!open_label(store, label->id, &fd, &old, err))
        return false;
    *is_held = fd >= 0;
    struct extent_label raised = *label;
    raised.written_at_ts = MAX(old.written_at_ts, label->written_at_ts);
    return !*is_held || overwrite_label(fd, &raised, err);
}

bool extent_file_unlink_below(struct extent_store *store, uint64_t id, uint64_t fence_ts,
                              uint64_t now_ts, uint64_t *kept_ts, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->files_lock);
    AUTO_FD fd = -1;
    struct extent_label label = {0};
    if (!open_label(store, id, &fd, &label, err))
        return false;
    *kept_ts = label.id ? label.written_at_ts : now_ts;
    if (fd >= 0 && !label.id)
        return overwrite_label(fd, &(struct extent_label){id, .written_at_ts = now_ts}, err);
    if (fd >= 0 && label.written_at_ts >= fence_ts)
        return true;
    *kept_ts = UINT64_MAX;
    count_file(store, id, false);
    g_autofree char *path = path_of(store, id, EXTENT_SUFFIX);
    return (fd < 0 || file_remove(path, err)) && stack_damage_forget(store, id, err);
}

bool extent_file_remove(struct extent_store *store, uint64_t id, struct error *err) {
    count_file(store, id, false);
    g_autofree char *path = path_of(store, id, EXTENT_SUFFIX);
    return file_remove(path, err) && stack_damage_forget(store, id, err);
}

bool extent_file_open(const struct extent_store *store, uint64_t id, int *fd, struct error *err) {
    g_autofree char *path = path_of(store, id, EXTENT_SUFFIX);
    *fd = open(path, O_RDONLY | O_CLOEXEC);
    if (*fd < 0 && errno == ENOENT)
        return error_set(err, ERR_CORRUPT, "%s is missing", path);
    return *fd >= 0 || error_errno(err, "open %s", path);
}

static bool read_or_zero(int fd, uint64_t at, char *out, size_t len) {
    size_t got;
    struct error ignored;
    bool succeeded = file_read_at(fd, out, len, at, &got, &ignored);
    got = succeeded ? got : 0;
    memset(out + got, 0, len - got);
    return succeeded;
}

void extent_file_read(int fd, uint32_t offset, char *out, size_t len) {
    uint64_t at = (uint64_t)LABEL_BYTES + offset;
    if (read_or_zero(fd, at, out, len))
        return;
    for (size_t done = 0, step; done < len; done += step) {
        step = MIN(len - done, SECTOR_BYTES - (at + done) % SECTOR_BYTES);
        read_or_zero(fd, at + done, out + done, step);
    }
}

void extent_file_drop_cache(int fd, uint32_t offset, size_t len) {
    /* The kernel keeps a page that the range covers only in part. */
    off_t start = (off_t)LABEL_BYTES + offset;
    off_t slack = start % SECTOR_BYTES;
    posix_fadvise(fd, start - slack, slack + (off_t)len, POSIX_FADV_DONTNEED);
}
