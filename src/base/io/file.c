#include "src/base/io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    STALL_MS = 2000,
    SECTOR_BYTES = 4 * KIB,
};

static GMutex waits_lock;
static GQueue running_waits; /* The oldest first. */
static _Thread_local bool is_on_expendable_disk;
static _Thread_local _Atomic gint64 *watched_step_us;

void file_close_at(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void file_set_disk_expendable(bool is_expendable) {
    is_on_expendable_disk = is_expendable;
}

void file_watch_progress(_Atomic gint64 *last_step_us) {
    watched_step_us = last_step_us;
}

void file_note_progress(void) {
    int saved = errno;
    if (watched_step_us)
        *watched_step_us = g_get_monotonic_time();
    errno = saved;
}

void disk_wait_begin(struct disk_wait *wait) {
    if (is_on_expendable_disk)
        return;
    *wait = (struct disk_wait){.link.data = wait, .began_ms = clock_monotonic_ms()};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waits_lock);
    g_queue_push_tail_link(&running_waits, &wait->link);
}

void disk_wait_end(struct disk_wait *wait) {
    if (is_on_expendable_disk)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waits_lock);
    g_queue_unlink(&running_waits, &wait->link);
}

void file_sync(int fd, const char *what) {
    struct disk_wait wait;
    disk_wait_begin(&wait);
    if (fdatasync(fd) != 0)
        log_fatal("sync %s: %s", what, g_strerror(errno));
    disk_wait_end(&wait);
}

bool disk_is_stalled(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waits_lock);
    const struct disk_wait *oldest = g_queue_peek_head(&running_waits);
    return oldest && clock_monotonic_ms() - oldest->began_ms > STALL_MS;
}

void folder_sync(const char *path) {
    AUTO_FD fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct disk_wait wait;
    disk_wait_begin(&wait);
    if (fd < 0 || fsync(fd) != 0)
        log_fatal("sync %s: %s", path, g_strerror(errno));
    disk_wait_end(&wait);
}

bool file_try_sync(int fd, const char *what, struct error *err) {
    if (is_on_expendable_disk)
        return fdatasync(fd) == 0 || error_errno(err, "sync %s", what);
    file_sync(fd, what);
    return true;
}

bool folder_try_sync(const char *path, struct error *err) {
    if (!is_on_expendable_disk) {
        folder_sync(path);
        return true;
    }
    AUTO_FD fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (fd >= 0 && fsync(fd) == 0) || error_errno(err, "sync %s", path);
}

bool folder_create(const char *path, struct error *err) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (g_file_test(absolute, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *parent = g_path_get_dirname(absolute);
    if (!folder_create(parent, err))
        return false;
    if (mkdir(absolute, 0700) != 0)
        return error_errno(err, "create the folder %s", absolute);
    return folder_try_sync(parent, err);
}

bool folder_lock(const char *path, int mode, int *fd, struct error *err) {
    *fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return error_errno(err, "open it");
    if (flock(*fd, mode | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(err, ERR_INTERNAL, "another process is using it");
    return error_errno(err, "lock it");
}

static int compare_numbers(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

bool folder_list_numbered(const char *path, size_t digit_count, const char *suffix, GArray **out,
                          struct error *err) {
    /* GLib's listing cannot tell a failure from the end of the folder. */
    g_autoptr(DIR) listing = opendir(path);
    if (!listing)
        return error_errno(err, "open %s", path);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (;;) {
        file_note_progress();
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        struct slice rest = slice_of(entry->d_name);
        struct slice digits = slice_split(&rest, '.');
        uint64_t number;
        if (slice_is(rest, suffix) && digits.len == digit_count &&
            slice_to_number(digits, 16, &number))
            g_array_append_val(numbers, number);
    }
    if (errno)
        return error_errno(err, "list %s", path);
    g_array_sort(numbers, compare_numbers);
    *out = g_steal_pointer(&numbers);
    return true;
}

bool file_replace(const char *path, struct slice content, struct error *err) {
    /* g_file_set_contents_full skips its syncs where the file is new. */
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    AUTO_FD fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "create %s", draft);
    if (!file_write_at(fd, content, 0, err))
        return error_wrap(err, "%s", draft);
    return file_try_sync(fd, draft, err) && file_rename(draft, path, err);
}

static bool sync_parent(const char *path, struct error *err) {
    g_autofree char *folder = g_path_get_dirname(path);
    return folder_try_sync(folder, err);
}

bool file_rename(const char *from, const char *to, struct error *err) {
    if (rename(from, to) != 0)
        return error_errno(err, "rename %s", from);
    return sync_parent(to, err);
}

bool file_remove(const char *path, struct error *err) {
    if (unlink(path) != 0)
        return errno == ENOENT || error_errno(err, "remove %s", path);
    return sync_parent(path, err);
}

bool file_write_at(int fd, struct slice bytes, uint64_t offset, struct error *err) {
    while (bytes.len) {
        ssize_t written = pwrite(fd, bytes.ptr, bytes.len, (off_t)offset);
        if (written < 0)
            return error_errno(err, "write");
        bytes = slice_skip(bytes, (size_t)written);
        offset += (uint64_t)written;
    }
    return true;
}

/* The steps are small, since Linux caches a large write as one unit, and each later write would
 * make the whole unit dirty. */
bool file_write_zeros(int fd, uint64_t begin, uint64_t end, struct error *err) {
    static const char zeros[8 * KIB];
    for (size_t len; begin < end; begin += len) {
        len = MIN(sizeof zeros - begin % sizeof zeros, end - begin);
        if (!file_write_at(fd, slice_at(zeros, len), begin, err))
            return false;
    }
    return true;
}

bool file_overwrite(const char *path, struct slice content, struct error *err) {
    AUTO_FD fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return file_replace(path, content, err);
    if (fd < 0)
        return error_errno(err, "write %s", path);
    errno = ENOSPC; /* A short write sets none. */
    if (write(fd, content.ptr, content.len) != (ssize_t)content.len)
        return error_errno(err, "write %s", path);
    return file_try_sync(fd, path, err);
}

bool file_load(const char *path, struct arena *arena, struct slice *out, struct error *err) {
    g_autofree char *content = NULL;
    size_t len = 0;
    GError *failure = NULL;
    if (!g_file_get_contents(path, &content, &len, &failure))
        return error_from_glib(err, failure);
    *out = arena_copy(arena, slice_at(content, len));
    return true;
}

bool file_read_at(int fd, void *out, size_t len, uint64_t offset, size_t *got, struct error *err) {
    *got = 0;
    while (*got < len) {
        ssize_t count = pread(fd, (char *)out + *got, len - *got, (off_t)(offset + *got));
        /* A disk may take seconds to give up on a sector, and that is an answer too. */
        file_note_progress();
        if (count < 0)
            return error_errno(err, "read");
        if (count == 0)
            break;
        *got += (size_t)count;
    }
    return true;
}

static bool read_or_zero(int fd, char *out, size_t len, uint64_t offset) {
    size_t got;
    struct error ignored;
    bool succeeded = file_read_at(fd, out, len, offset, &got, &ignored);
    got = succeeded ? got : 0;
    memset(out + got, 0, len - got);
    return succeeded;
}

void file_salvage_at(int fd, char *out, size_t len, uint64_t offset) {
    if (read_or_zero(fd, out, len, offset))
        return;
    for (size_t done = 0, step; done < len; done += step) {
        step = MIN(len - done, SECTOR_BYTES - (offset + done) % SECTOR_BYTES);
        read_or_zero(fd, out + done, step, offset + done);
    }
}

bool disk_measure(const char *path, struct disk_space *out, struct error *err) {
    struct statvfs status;
    if (statvfs(path, &status) != 0)
        return error_errno(err, "measure the disk of %s", path);
    out->free_bytes = (uint64_t)status.f_bavail * status.f_frsize;
    out->total_bytes = (uint64_t)status.f_blocks * status.f_frsize;
    return true;
}

bool disk_require(const char *path, uint64_t free_bytes, struct error *err) {
    struct disk_space space;
    if (!disk_measure(path, &space, err))
        return false;
    if (space.free_bytes < free_bytes)
        return error_set(err, ERR_DISK_FULL, "%" PRIu64 " bytes are free and %" PRIu64 " must be",
                         space.free_bytes, free_bytes);
    return true;
}

struct error *error_fill_glib(struct error *err, GError *failure) {
    error_fill(err, ERR_INTERNAL, false, "%s", failure->message);
    g_error_free(failure);
    return err;
}
