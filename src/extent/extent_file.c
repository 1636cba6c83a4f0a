#include "src/extent/extent_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "keys/schema/hlc.h"
#include "src/base/clock.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/base/random.h"

#define DRAFT_SUFFIX "draft"

enum {
    ID_DIGITS = 16,
    STEP_BYTES = MIB,
};

static char *path_of(const char *folder, uint64_t id, const char *suffix) {
    return g_strdup_printf("%s/" EXTENT_ID_FORMAT ".%s", folder, id, suffix);
}

/* The file may have been changed or removed behind the store's back, so the totals are clamped. */
static void count_file(struct drive *drive, const char *path, bool is_added) {
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    uint64_t size = (uint64_t)status.st_size;
    drive->shard_files += is_added ? 1 : -MIN(1, drive->shard_files);
    drive->shard_bytes += is_added ? size : -MIN(size, drive->shard_bytes);
}

bool extent_files_list(const char *folder, GArray **out, struct error *err) {
    return folder_list_numbered(folder, ID_DIGITS, EXTENT_SUFFIX, out, err);
}

bool extent_files_take_stock(struct drive *drive, time_t drafts_until, struct error *err) {
    g_autoptr(GArray) drafts = NULL;
    g_autoptr(GArray) ids = NULL;
    if (!folder_list_numbered(drive->packs, ID_DIGITS, DRAFT_SUFFIX, &drafts, err) ||
        !extent_files_list(drive->packs, &ids, err))
        return false;
    for (size_t i = 0; i < drafts->len; i++) {
        g_autofree char *path =
            path_of(drive->packs, g_array_index(drafts, uint64_t, i), DRAFT_SUFFIX);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_mtime < drafts_until && !file_remove(path, err))
            return false;
    }
    drive->shard_files = 0;
    drive->shard_bytes = 0;
    for (size_t i = 0; i < ids->len; i++, file_note_progress()) {
        g_autofree char *path =
            path_of(drive->packs, g_array_index(ids, uint64_t, i), EXTENT_SUFFIX);
        count_file(drive, path, true);
    }
    return true;
}

/* The label lies in one sector, which a disk writes whole. */
static bool write_label(int fd, const struct extent_label *label, struct error *err) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    extent_label_put(bytes, label);
    return file_write_at(fd, slice_of_string(bytes), 0, err) && file_try_sync(fd, "a shard", err);
}

/* Leaves *out zeroed if the label is damaged. */
static bool load_label(int fd, uint64_t id, struct extent_label *out, struct error *err) {
    char bytes[LABEL_BYTES];
    size_t got;
    *out = (struct extent_label){0};
    if (!file_read_at(fd, bytes, sizeof bytes, 0, &got, err))
        return error_wrap(err, "extent " EXTENT_ID_FORMAT, id);
    if (extent_label_take(&(struct cursor){.rest = slice_at(bytes, got)}, out) && out->id != id)
        *out = (struct extent_label){0};
    return true;
}

static bool read_back(int fd, struct slice written, uint64_t offset, struct error *err) {
    g_autofree char *buffer = g_malloc(STEP_BYTES);
    for (size_t at = 0; at < written.len; at += STEP_BYTES) {
        struct slice wanted = slice_head(slice_skip(written, at), STEP_BYTES);
        size_t got;
        if (!uncached_read_at(fd, buffer, wanted.len, offset + at, &got, err))
            return false;
        if (!slice_equal(slice_at(buffer, got), wanted)) {
            error_fill(err, ERR_CORRUPT, false, "the disk does not return what was just written");
            err->system_code = EIO;
            return false;
        }
    }
    return true;
}

static bool write_draft(const char *path, const struct extent_label *label, struct slice shard,
                        struct error *err) {
    g_autoptr(GString) crcs = g_string_new(NULL);
    for (size_t block = 0; block < shard_block_count(shard.len); block++) {
        struct slice bytes =
            slice_head(slice_skip(shard, block * SHARD_BLOCK_BYTES), SHARD_BLOCK_BYTES);
        codec_put_fixed(crcs, shard_block_crc(label->id, block, bytes), BLOCK_CRC_BYTES);
    }
    uint64_t crcs_at = shard_crc_offset(label->shard_size, 0);
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    AUTO_FD uncached = -1;
    if (fd < 0)
        return error_errno(err, "create");
    return file_write_at(fd, shard, LABEL_BYTES, err) &&
           file_write_at(fd, slice_of_string(crcs), crcs_at, err) && write_label(fd, label, err) &&
           uncached_open(path, &uncached, err) && read_back(uncached, shard, LABEL_BYTES, err) &&
           read_back(uncached, slice_of_string(crcs), crcs_at, err);
}

/* An earlier anchor of the same file may be about to commit, so its stamp must not be lost. */
static bool keep_higher_stamp(const char *path, const char *draft, struct extent_label label,
                              struct error *err) {
    AUTO_FD old_fd = open(path, O_RDONLY | O_CLOEXEC);
    struct extent_label old;
    struct error ignored;
    if (old_fd < 0 || !load_label(old_fd, label.id, &old, &ignored) ||
        old.written_at_ts <= label.written_at_ts)
        return true;
    AUTO_FD fd = open(draft, O_WRONLY | O_CLOEXEC);
    label.written_at_ts = old.written_at_ts;
    return (fd >= 0 || error_errno(err, "open")) && write_label(fd, &label, err);
}

static bool install(struct drive *drive, const char *draft, const struct extent_label *label,
                    struct error *err) {
    g_autofree char *path = path_of(drive->packs, label->id, EXTENT_SUFFIX);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drive->shards_lock);
    count_file(drive, path, false);
    bool succeeded = keep_higher_stamp(path, draft, *label, err) && file_rename(draft, path, err);
    count_file(drive, path, true);
    return succeeded;
}

bool extent_file_write(struct drive *drive, const struct extent_label *label, struct slice shard,
                       struct error *err) {
    g_assert(shard.len == label->shard_size);
    g_autofree char *draft = path_of(drive->packs, random_id(), DRAFT_SUFFIX);
    if (write_draft(draft, label, shard, err) && install(drive, draft, label, err))
        return true;
    unlink(draft);
    return error_wrap(err, "write extent " EXTENT_ID_FORMAT, label->id);
}

/* Leaves *fd at -1 if there is no such file. */
static bool open_if_there(const char *path, int flags, int *fd, struct error *err) {
    *fd = open(path, flags | O_CLOEXEC);
    return *fd >= 0 || errno == ENOENT || error_errno(err, "open %s", path);
}

/* The folder is synced too, since the rename may have been cut short by a failure or a crash. */
bool extent_file_restamp(struct drive *drive, const struct extent_label *label, bool *is_held,
                         struct error *err) {
    g_autofree char *path = path_of(drive->packs, label->id, EXTENT_SUFFIX);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drive->shards_lock);
    AUTO_FD fd = -1;
    struct extent_label old;
    if (!open_if_there(path, O_RDWR, &fd, err))
        return false;
    *is_held = fd >= 0;
    if (!*is_held)
        return true;
    if (!load_label(fd, label->id, &old, err))
        return false;
    struct extent_label raised = *label;
    raised.written_at_ts = MAX(old.written_at_ts, label->written_at_ts);
    return write_label(fd, &raised, err) && folder_try_sync(drive->packs, err);
}

/* Every anchor writes the label, so the file has not been anchored since its last change. A change
 * in the future comes from a wrong clock, and is made the present. */
static bool guess_stamp(const char *path, uint64_t now_ts, uint64_t *out, struct error *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno(err, "measure %s", path);
    uint64_t changed_ms =
        (uint64_t)status.st_mtim.tv_sec * SECOND_MS + (uint64_t)status.st_mtim.tv_nsec / 1000000;
    uint64_t now_ms = clock_wall_ms();
    *out = hlc_grace_boundary(now_ts, now_ms - MIN(changed_ms, now_ms));
    return changed_ms <= now_ms || utimensat(AT_FDCWD, path, NULL, 0) == 0 ||
           error_errno(err, "touch %s", path);
}

bool extent_file_unlink_below(struct drive *drive, uint64_t id, uint64_t fence_ts, uint64_t now_ts,
                              uint64_t *kept_ts, struct error *err) {
    g_autofree char *path = path_of(drive->packs, id, EXTENT_SUFFIX);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drive->shards_lock);
    AUTO_FD fd = -1;
    struct extent_label label = {0};
    *kept_ts = UINT64_MAX;
    bool is_read =
        open_if_there(path, O_RDONLY, &fd, err) && (fd < 0 || load_label(fd, id, &label, err));
    if (is_read && fd < 0)
        return true;
    if ((!is_read && error_is_lack_of_resources(err)) ||
        (!label.id && !guess_stamp(path, now_ts, &label.written_at_ts, err)))
        return false;
    if (label.written_at_ts >= fence_ts) {
        *kept_ts = label.written_at_ts;
        return true;
    }
    return extent_file_remove(drive, id, err);
}

bool extent_file_remove(struct drive *drive, uint64_t id, struct error *err) {
    g_autofree char *path = path_of(drive->packs, id, EXTENT_SUFFIX);
    count_file(drive, path, false);
    bool succeeded = file_remove(path, err);
    count_file(drive, path, true);
    return succeeded;
}

static bool inspect_open(int fd, uint64_t id, struct extent_file_info *out, struct error *err) {
    struct stat status;
    struct error ignored;
    if (fstat(fd, &status) != 0)
        return error_errno(err, "measure a shard");
    out->exists = true;
    uint64_t len = (uint64_t)status.st_size;
    uint64_t rest = MIN(len - MIN(len, LABEL_BYTES), 2 * (uint64_t)EXTENT_BYTES_MAX);
    uint64_t block_bytes = SHARD_BLOCK_BYTES + BLOCK_CRC_BYTES;
    uint32_t size = load_label(fd, id, &out->label, &ignored) ? out->label.shard_size : 0;
    if (size)
        out->shard_size = (uint32_t)MIN(size, rest);
    else
        out->shard_size =
            (uint32_t)(rest - MIN(rest, (rest + block_bytes - 1) / block_bytes * BLOCK_CRC_BYTES));
    out->is_complete = size && len == shard_crc_offset(size, shard_block_count(size));
    return true;
}

bool extent_file_inspect(const char *folder, uint64_t id, struct extent_file_info *out,
                         struct error *err) {
    g_autofree char *path = path_of(folder, id, EXTENT_SUFFIX);
    AUTO_FD fd = -1;
    *out = (struct extent_file_info){0};
    if (open_if_there(path, O_RDONLY, &fd, err))
        return fd < 0 || inspect_open(fd, id, out, err);
    /* The error may be the folder's, so only the name shows that there is such a file. */
    out->exists = !error_is_lack_of_resources(err) && access(path, F_OK) == 0;
    return out->exists;
}

static bool read_exactly(int fd, uint32_t offset, char *out, size_t len) {
    size_t got;
    struct error ignored;
    return file_read_at(fd, out, len, (uint64_t)LABEL_BYTES + offset, &got, &ignored) && got == len;
}

static bool has_bytes(int fd, const struct extent_label *label, uint32_t wanted_crc) {
    g_autofree char *buffer = g_malloc(STEP_BYTES);
    size_t crcs_len = shard_block_count(label->shard_size) * BLOCK_CRC_BYTES;
    g_autofree char *crcs = g_malloc(crcs_len);
    if (!read_exactly(fd, label->shard_size, crcs, crcs_len))
        return false;
    uint32_t crc = 0;
    for (uint32_t at = 0; at < label->shard_size; at += STEP_BYTES) {
        struct slice bytes = slice_at(buffer, MIN(label->shard_size - at, STEP_BYTES));
        size_t first = at / SHARD_BLOCK_BYTES;
        if (!read_exactly(fd, at, buffer, bytes.len))
            return false;
        crc = crc_32c(crc, bytes);
        for (size_t i = 0; i < shard_block_count(bytes.len); i++)
            if (!shard_block_is_intact(label->id, first, bytes, crcs + first * BLOCK_CRC_BYTES, i))
                return false;
    }
    return crc == wanted_crc;
}

bool extent_file_matches(int fd, const struct extent_label *label, uint32_t crc, bool *is_intact,
                         struct error *err) {
    struct extent_file_info info = {0};
    if (!inspect_open(fd, label->id, &info, err))
        return false;
    *is_intact =
        info.is_complete && extent_label_equal(&info.label, label) && has_bytes(fd, label, crc);
    return true;
}

bool extent_file_check(const char *folder, const struct extent_label *label, uint32_t crc,
                       bool *is_intact, struct error *err) {
    g_autofree char *path = path_of(folder, label->id, EXTENT_SUFFIX);
    AUTO_FD fd = -1;
    *is_intact = false;
    /* A file that cannot be opened, as with a damaged inode, is of no more use than a rotten one.
     */
    if (!open_if_there(path, O_RDONLY, &fd, err))
        return !error_is_lack_of_resources(err);
    if (fd >= 0)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return fd < 0 || extent_file_matches(fd, label, crc, is_intact, err);
}

void extent_file_drop_cache(const char *folder, uint64_t id) {
    g_autofree char *path = path_of(folder, id, EXTENT_SUFFIX);
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

bool extent_file_open(const char *folder, uint64_t id, int *fd, struct error *err) {
    g_autofree char *path = path_of(folder, id, EXTENT_SUFFIX);
    return open_if_there(path, O_RDONLY, fd, err) &&
           (*fd >= 0 || error_set(err, ERR_CORRUPT, "%s is missing", path));
}

void extent_file_read(int fd, uint32_t offset, char *out, size_t len) {
    file_salvage_at(fd, out, len, (uint64_t)LABEL_BYTES + offset);
}
