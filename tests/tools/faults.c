/* faults.c: a library for LD_PRELOAD that makes writes and syncs fail on demand.
 * While the file that FAULTS_FILE names holds "write|sync ERRNO TEXT", such calls fail on every
 * file whose path contains TEXT. While it holds "hang 0 TEXT", their syncs wait. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static bool path_contains(int fd, const char *text) {
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, text);
}

static bool must_fail(const char *kind, int fd) {
    const char *rule_path = getenv("FAULTS_FILE");
    int rule_fd = rule_path ? open(rule_path, O_RDONLY) : -1;
    if (rule_fd < 0)
        return false;
    char rule[256] = "";
    ssize_t len = read(rule_fd, rule, sizeof rule - 1);
    close(rule_fd);
    if (len <= 0 || strncmp(rule, kind, strlen(kind)) != 0)
        return false;
    char *text;
    int number = (int)strtol(rule + strlen(kind), &text, 10);
    if (!path_contains(fd, text + 1))
        return false;
    errno = number;
    return true;
}

ssize_t write(int fd, const void *buf, size_t n) {
    return must_fail("write", fd) ? -1 : REAL(write)(fd, buf, n);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    return must_fail("write", fd) ? -1 : REAL(pwrite)(fd, buf, n, offset);
}

int fdatasync(int fildes) {
    while (must_fail("hang", fildes))
        usleep(10000);
    return must_fail("sync", fildes) ? -1 : REAL(fdatasync)(fildes);
}

int fsync(int fd) {
    return must_fail("sync", fd) ? -1 : REAL(fsync)(fd);
}
