/* faults.c: a library for LD_PRELOAD that makes a disk misbehave on demand.
 * Each line of the file that FAULTS_FILE names is a rule, "KIND ERRNO TEXT", for every file whose
 * path contains TEXT:
 *   write   Writes fail.
 *   read    Reads at an offset fail, as on a bad sector.
 *   sector  Reads of one byte fail with EIO. Its offset takes the place of ERRNO.
 *   hang    Syncs wait.
 *   freeze  Writes, syncs and reads at an offset wait, and nothing is in the page cache.
 *   sync    Syncs fail, and what is written meanwhile stays in the page cache alone, as in Linux:
 *           reads see it, and no later sync writes it. A direct read does not see it, and it is
 *           lost when the cache is dropped.
 *   advise  The cache is not dropped on request.
 *   direct  Direct reads fail.
 *   btrfs   The file system calls itself btrfs.
 * For a file that differs from its cache, FAULTS_FILE-INODE.disk is what the disk holds, and
 * FAULTS_FILE-INODE.cache a link to the file. A test remounts by copying one over the other. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

struct path {
    char text[PATH_MAX];
};

static struct path path_of(int fd) {
    char link[64];
    struct path path = {""};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path.text, sizeof path.text - 1) < 0)
        path.text[0] = '\0';
    return path;
}

/* Sets errno if a rule applies. */
static bool has_rule(const char *kind, int fd) {
    const char *rules_path = getenv("FAULTS_FILE");
    int rules_fd = rules_path ? open(rules_path, O_RDONLY) : -1;
    if (rules_fd < 0)
        return false;
    char rules[1024] = "";
    ssize_t len = read(rules_fd, rules, sizeof rules - 1);
    close(rules_fd);
    for (char *rest = rules, *rule; len > 0 && (rule = strsep(&rest, "\n"));) {
        if (strncmp(rule, kind, strlen(kind)) != 0)
            continue;
        char *text;
        int number = (int)strtol(rule + strlen(kind), &text, 10);
        if (strstr(path_of(fd).text, text + 1)) {
            errno = number;
            return true;
        }
    }
    return false;
}

static void wait_while(const char *kind, int fd) {
    while (has_rule(kind, fd))
        usleep(10000);
}

/* Empty unless it is a regular file. */
static struct path side_path(int fd, const char *suffix) {
    const char *rules_path = getenv("FAULTS_FILE");
    struct path path = {""};
    struct stat status;
    if (rules_path && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        snprintf(path.text, sizeof path.text, "%s-%lu.%s", rules_path, status.st_ino, suffix);
    return path;
}

static void close_at(const int *fd) {
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}
#define AUTO_FD __attribute__((cleanup(close_at))) int

/* -1 while the disk holds what the cache does. */
static int open_disk(int fd) {
    return open(side_path(fd, "disk").text, O_RDWR);
}

static void copy_file(const char *from, const char *to) {
    AUTO_FD source = open(from, O_RDONLY);
    AUTO_FD target = open(to, O_WRONLY | O_CREAT, 0600);
    char block[4096];
    for (ssize_t len; (len = read(source, block, sizeof block)) > 0;)
        if (REAL(write)(target, block, len) != len)
            abort();
}

/* The link also keeps the inode's number from being given to another file. */
static void part_from_cache(int fd) {
    struct path cache = side_path(fd, "cache");
    if (link(path_of(fd).text, cache.text) == 0)
        copy_file(cache.text, side_path(fd, "disk").text);
}

/* The file's length reaches the disk even if its bytes do not. */
static void follow_length(int fd, int disk) {
    struct stat status;
    if (disk >= 0 && (fstat(fd, &status) != 0 || REAL(ftruncate)(disk, status.st_size) != 0))
        abort();
}

/* An offset below 0 is the file's position. */
static ssize_t write_at(int fd, const void *buf, size_t n, off_t offset) {
    wait_while("freeze", fd);
    if (has_rule("write", fd))
        return -1;
    bool is_lost = has_rule("sync", fd);
    if (is_lost)
        part_from_cache(fd);
    AUTO_FD disk = open_disk(fd);
    ssize_t written = offset < 0 ? REAL(write)(fd, buf, n) : REAL(pwrite)(fd, buf, n, offset);
    if (disk < 0 || written <= 0)
        return written;
    if (offset < 0)
        offset = lseek(fd, 0, SEEK_CUR) - written;
    if (!is_lost && REAL(pwrite)(disk, buf, written, offset) != written)
        abort();
    follow_length(fd, disk);
    return written;
}

ssize_t write(int fd, const void *buf, size_t n) {
    return write_at(fd, buf, n, -1);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    return write_at(fd, buf, n, offset);
}

int ftruncate(int fd, off_t length) {
    AUTO_FD disk = open_disk(fd);
    int result = REAL(ftruncate)(fd, length);
    follow_length(fd, disk);
    return result;
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset) {
    wait_while("freeze", fd);
    bool is_direct = fcntl(fd, F_GETFL) & O_DIRECT;
    if (has_rule("read", fd) || (is_direct && has_rule("direct", fd)))
        return -1;
    if (has_rule("sector", fd) && errno >= offset && (size_t)(errno - offset) < nbytes) {
        errno = EIO;
        return -1;
    }
    AUTO_FD disk = is_direct ? open_disk(fd) : -1;
    return REAL(pread)(disk < 0 ? fd : disk, buf, nbytes, offset);
}

/* The product calls this only to read what is cached. */
ssize_t preadv2(int fp, const struct iovec *iovec, int count, off_t offset, int flags) {
    if (!has_rule("freeze", fp) && !has_rule("read", fp))
        return REAL(preadv2)(fp, iovec, count, offset, flags);
    errno = EAGAIN;
    return -1;
}

int posix_fadvise(int fd, off_t offset, off_t len, int advise) {
    struct path disk = side_path(fd, "disk");
    struct path cache = side_path(fd, "cache");
    bool drops_all = advise == POSIX_FADV_DONTNEED && offset == 0 && len == 0;
    if (drops_all && !has_rule("advise", fd) && access(disk.text, F_OK) == 0) {
        copy_file(disk.text, cache.text);
        unlink(disk.text);
        unlink(cache.text);
    }
    return REAL(posix_fadvise)(fd, offset, len, advise);
}

int fdatasync(int fildes) {
    wait_while("hang", fildes);
    wait_while("freeze", fildes);
    return has_rule("sync", fildes) ? -1 : REAL(fdatasync)(fildes);
}

int fsync(int fd) {
    wait_while("freeze", fd);
    return has_rule("sync", fd) ? -1 : REAL(fsync)(fd);
}

int fstatfs(int fildes, struct statfs *buf) {
    int result = REAL(fstatfs)(fildes, buf);
    if (result == 0 && has_rule("btrfs", fildes))
        buf->f_type = BTRFS_SUPER_MAGIC;
    return result;
}
