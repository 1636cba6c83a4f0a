/* files.c: the calls that read, change or sync a file's content. They feed the undo log, and fail
 * while the disk is full or faulty. A sync only takes time: the undo log decides what is durable.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/tools/chaos/control.h"
#include "tests/tools/chaos/drives.h"
#include "tests/tools/chaos/stall.h"
#include "tests/tools/chaos/undo.h"

enum {
    BLOCK_BYTES = 4096,
    AT_POSITION = -1,
};

static off_t size_of(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_size : 0;
}

/* On a full disk a file can still be overwritten, and fill its last block. */
static off_t room_at(int fd, off_t offset, off_t wanted) {
    if (control->disk_state == DISK_HAS_ROOM && drives_fault_of_fd(fd) != FAULT_FULL)
        return wanted;
    off_t room = (size_of(fd) + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES - offset;
    return room < 0 ? 0 : room < wanted ? room : wanted;
}

static ssize_t write_locked(int fd, const struct iovec *pieces, int count, off_t offset) {
    off_t start = offset == AT_POSITION ? lseek(fd, 0, SEEK_CUR) : offset;
    if (fcntl(fd, F_GETFL) & O_APPEND)
        start = size_of(fd);
    off_t wanted = 0;
    for (int i = 0; i < count; i++)
        wanted += (off_t)pieces[i].iov_len;
    off_t room = room_at(fd, start, wanted);
    if (wanted && !room) {
        errno = ENOSPC;
        return -1;
    }
    struct iovec first;
    if (room < wanted) {
        first = pieces[0];
        if (first.iov_len > (size_t)room)
            first.iov_len = room;
        pieces = &first;
        count = 1;
    }
    undo_note_write(fd, start, room);
    return pwritev2(fd, pieces, count, offset, 0);
}

static ssize_t write_logged(int fd, const struct iovec *pieces, int count, off_t offset) {
    if (!drives_admit_fd(fd, DISK_WRITE))
        return -1;
    undo_lock();
    ssize_t written = write_locked(fd, pieces, count, offset);
    undo_unlock();
    if (written > 0 && fcntl(fd, F_GETFL) & O_DSYNC)
        fdatasync(fd);
    return written;
}

EXPORT ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset) {
    return drives_admit_fd(fd, DISK_READ) ? REAL(pread)(fd, buf, nbytes, offset) : -1;
}

EXPORT ssize_t write(int fd, const void *buf, size_t n) {
    if (!undo_covers_fd(fd))
        return REAL(write)(fd, buf, n);
    return write_logged(fd, &(struct iovec){(void *)buf, n}, 1, AT_POSITION);
}

EXPORT ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    if (!undo_covers_fd(fd))
        return REAL(pwrite)(fd, buf, n, offset);
    return write_logged(fd, &(struct iovec){(void *)buf, n}, 1, offset);
}

EXPORT ssize_t writev(int fd, const struct iovec *iovec, int count) {
    if (!undo_covers_fd(fd))
        return REAL(writev)(fd, iovec, count);
    return write_logged(fd, iovec, count, AT_POSITION);
}

EXPORT ssize_t pwritev(int fd, const struct iovec *iovec, int count, off_t offset) {
    if (!undo_covers_fd(fd))
        return REAL(pwritev)(fd, iovec, count, offset);
    return write_logged(fd, iovec, count, offset);
}

EXPORT int ftruncate(int fd, off_t length) {
    if (!undo_covers_fd(fd))
        return REAL(ftruncate)(fd, length);
    if (!drives_admit_fd(fd, DISK_WRITE))
        return -1;
    undo_lock();
    undo_note_resize(fd, length);
    int result = REAL(ftruncate)(fd, length);
    undo_unlock();
    return result;
}

EXPORT int fallocate(int fd, int mode, off_t offset, off_t len) {
    if (!undo_covers_fd(fd))
        return REAL(fallocate)(fd, mode, offset, len);
    if (!drives_admit_fd(fd, DISK_WRITE))
        return -1;
    if (!(mode & FALLOC_FL_PUNCH_HOLE) && room_at(fd, offset, len) < len) {
        errno = ENOSPC;
        return -1;
    }
    undo_lock();
    if (mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE))
        undo_note_punch(fd, offset, len);
    if (!(mode & FALLOC_FL_KEEP_SIZE) && offset + len > size_of(fd))
        undo_note_resize(fd, offset + len);
    int result = REAL(fallocate)(fd, mode, offset, len);
    undo_unlock();
    /* libraft fills such a file by asynchronous writes, which are durable but cannot be seen. */
    if (result == 0 && mode == 0)
        fdatasync(fd);
    return result;
}

EXPORT int posix_fallocate(int fd, off_t offset, off_t len) {
    if (!undo_covers_fd(fd))
        return REAL(posix_fallocate)(fd, offset, len);
    return fallocate(fd, 0, offset, len) == 0 ? 0 : errno;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Needs the lock, so no other thread is in the middle of a change. */
static void die_if_due(int fd) {
    static int64_t syncs;
    int64_t fatal_sync = control->fatal_sync;
    if (!fatal_sync) {
        syncs = 0;
        return;
    }
    char thread[sizeof control->fatal_thread] = "";
    prctl(PR_GET_NAME, thread);
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) < 0)
        give_up(link);
    if ((!control->fatal_thread[0] || strcmp(thread, (const char *)control->fatal_thread) == 0) &&
        ends_with(path, (const char *)control->fatal_suffix))
        syncs++;
    if (syncs < fatal_sync)
        return;
    fprintf(stderr, "chaos.so: killed as %s syncs %s\n", thread, path);
    raise(SIGKILL);
}

EXPORT int fsync(int fd) {
    if (!undo_covers_fd(fd))
        return REAL(fsync)(fd);
    if (!drives_admit_fd(fd, DISK_SYNC))
        return -1;
    undo_lock();
    die_if_due(fd);
    uint64_t begun_at = undo_begin_sync(fd);
    undo_unlock();
    usleep(random_below(control->sync_us_max + 1));
    undo_lock();
    undo_end_sync(fd, begun_at);
    undo_unlock();
    stall_note_sync();
    return 0;
}

EXPORT int fdatasync(int fildes) {
    return fsync(fildes);
}

EXPORT int statvfs(const char *restrict file, struct statvfs *restrict buf) {
    int result = REAL(statvfs)(file, buf);
    if (result == 0 &&
        (control->disk_state == DISK_FULL || drives_fault_of_path(file) == FAULT_FULL)) {
        buf->f_bfree = 0;
        buf->f_bavail = 0;
    }
    return result;
}
