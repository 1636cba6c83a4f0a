#include "tests/tools/chaos/undo.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/tools/chaos/control.h"
#include "tests/tools/chaos/drives.h"

/* tests/torture/nodes/power.py has the same numbers and layout. */
enum record_kind {
    RECORD_CHANGE,  /* The payload is what the range held. It stops at the file's old end. */
    RECORD_SHRINK,  /* The same, for a range that is cut off. */
    RECORD_LISTING, /* The payload has a line "f|d INODE NAME" for each entry. */
    RECORD_SYNC,    /* It covers the inode's records among the log's first `offset`. */
};

struct record {
    uint64_t kind;
    uint64_t inode;
    uint64_t offset;
    uint64_t length;
    uint64_t old_size;
    uint64_t payload_size;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *chaos_folder;
static struct path data_folder;
static int log_fd = -1;
static uint64_t records_logged;

__attribute__((constructor)) static void open_log(void) {
    chaos_folder = getenv("CHAOS_FOLDER");
    if (!chaos_folder)
        give_up("CHAOS_FOLDER is not set");
    struct path log;
    snprintf(log.text, PATH_MAX, "%s/undo", chaos_folder);
    log_fd = REAL(open)(log.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (log_fd < 0)
        give_up(log.text);
    snprintf(data_folder.text, PATH_MAX, "%s/data", chaos_folder);
}

static struct path path_of_fd(int fd) {
    struct path path;
    snprintf(path.text, PATH_MAX, "/proc/self/fd/%d", fd);
    return path;
}

static struct path path_of_kept(ino_t inode) {
    struct path path;
    snprintf(path.text, PATH_MAX, "%s/kept/%ju", chaos_folder, (uintmax_t)inode);
    return path;
}

static struct stat status_of(int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        give_up("fstat");
    return status;
}

bool undo_covers_path(const char *path) {
    if (drives_hold(path))
        return true;
    size_t len = strlen(data_folder.text);
    return len && strncmp(path, data_folder.text, len) == 0 && (!path[len] || path[len] == '/');
}

bool undo_covers_fd(int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return false;
    /* A file that never had a name leaves nothing to undo. */
    if ((fcntl(fd, F_GETFL) & O_TMPFILE) == O_TMPFILE)
        return false;
    struct path target = {""};
    struct path link = path_of_fd(fd);
    return readlink(link.text, target.text, PATH_MAX - 1) > 0 && undo_covers_path(target.text);
}

void undo_lock(void) {
    pthread_mutex_lock(&lock);
}

void undo_unlock(void) {
    int saved = errno;
    pthread_mutex_unlock(&lock);
    errno = saved;
}

static void append(struct record record, void *payload) {
    struct iovec pieces[] = {{&record, sizeof record}, {payload, record.payload_size}};
    if (REAL(writev)(log_fd, pieces, 2) != (ssize_t)(sizeof record + record.payload_size))
        give_up("write the undo log");
    records_logged++;
}

/* The node's own descriptor may be for writing only. */
static int reopen(int fd) {
    struct path link = path_of_fd(fd);
    int reader = REAL(open)(link.text, O_RDONLY | O_CLOEXEC);
    if (reader < 0)
        give_up("reopen a file");
    return reader;
}

static void note_range(enum record_kind kind, int fd, off_t offset, off_t length) {
    struct stat status = status_of(fd);
    struct record record = {kind, status.st_ino, offset, length, status.st_size, 0};
    char *old_bytes = NULL;
    if (length && offset < status.st_size) {
        int reader = reopen(fd);
        old_bytes = malloc(length);
        ssize_t got = old_bytes ? REAL(pread)(reader, old_bytes, length, offset) : -1;
        if (got < 0)
            give_up("read what a change replaces");
        record.payload_size = got;
        close(reader);
    }
    append(record, old_bytes);
    free(old_bytes);
}

void undo_note_write(int fd, off_t offset, off_t length) {
    note_range(RECORD_CHANGE, fd, offset, length);
}

/* Most of the range is often a hole already. */
void undo_note_punch(int fd, off_t offset, off_t length) {
    int reader = reopen(fd);
    off_t end = offset + length;
    while ((offset = lseek(reader, offset, SEEK_DATA)) >= 0 && offset < end) {
        off_t hole = lseek(reader, offset, SEEK_HOLE);
        note_range(RECORD_CHANGE, fd, offset, (hole < end ? hole : end) - offset);
        offset = hole;
    }
    close(reader);
}

void undo_note_resize(int fd, off_t size) {
    off_t lost = status_of(fd).st_size - size;
    note_range(lost > 0 ? RECORD_SHRINK : RECORD_CHANGE, fd, size, lost > 0 ? lost : 0);
}

static bool is_dots(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static void list_entry(FILE *out, int folder_fd, const char *name) {
    struct stat status;
    if (is_dots(name) || fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    bool is_folder = S_ISDIR(status.st_mode);
    struct path kept = path_of_kept(status.st_ino);
    if (!is_folder && linkat(folder_fd, name, AT_FDCWD, kept.text, 0) != 0 && errno != EEXIST)
        give_up(kept.text);
    fprintf(out, "%c %ju %s\n", is_folder ? 'd' : 'f', (uintmax_t)status.st_ino, name);
}

static void note_folder(const char *path) {
    DIR *folder = opendir(path);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!folder || !out)
        give_up(path);
    for (struct dirent *entry; (entry = readdir(folder));)
        list_entry(out, dirfd(folder), entry->d_name);
    fclose(out);
    append((struct record){RECORD_LISTING, status_of(dirfd(folder)).st_ino, .payload_size = size},
           text);
    free(text);
    closedir(folder);
}

void undo_note_parent(const char *path) {
    struct path copy;
    snprintf(copy.text, PATH_MAX, "%s", path);
    note_folder(dirname(copy.text));
}

int undo_remove_folder(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return -1;
    bool is_empty = true;
    for (struct dirent *entry; (entry = readdir(folder));)
        is_empty &= is_dots(entry->d_name);
    struct path kept = path_of_kept(status_of(dirfd(folder)).st_ino);
    closedir(folder);
    errno = ENOTEMPTY;
    return is_empty ? REAL(rename)(path, kept.text) : -1;
}

uint64_t undo_begin_sync(int fd) {
    /* It may have been changed by a call that this library does not see. */
    struct path link = path_of_fd(fd);
    if (S_ISDIR(status_of(fd).st_mode))
        note_folder(link.text);
    return records_logged;
}

void undo_end_sync(int fd, uint64_t begun_at) {
    append((struct record){RECORD_SYNC, status_of(fd).st_ino, .offset = begun_at}, NULL);
}
