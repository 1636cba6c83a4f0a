/* folders.c: the calls that change a folder's entries. They feed the undo log. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/tools/chaos/control.h"
#include "tests/tools/chaos/drives.h"
#include "tests/tools/chaos/undo.h"

/* Takes the undo log's lock, unless the disk refuses the change. */
static bool begin(const char *path) {
    if (!drives_admit_path(path, DISK_WRITE))
        return false;
    undo_lock();
    return true;
}

/* Ends a change that began with undo_lock, and passes its result on. */
static int finish(const char *path, int result) {
    if (result >= 0)
        undo_note_parent(path);
    undo_unlock();
    return result;
}

static int open_logged(const char *path, int flags, mode_t mode) {
    undo_lock();
    int fd = finish(path, REAL(open)(path, flags & ~O_TRUNC, mode));
    if (fd < 0 || !(flags & O_TRUNC) || ftruncate(fd, 0) == 0)
        return fd;
    /* Its disk has just begun to fail. */
    close(fd);
    return -1;
}

EXPORT int open(const char *file, int oflag, ...) {
    va_list rest;
    va_start(rest, oflag);
    bool has_mode = oflag & O_CREAT || (oflag & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    bool changes = oflag & (O_CREAT | O_TRUNC);
    struct path path = drives_resolve(file);
    if (!drives_admit_path(path.text, changes ? DISK_WRITE : DISK_READ))
        return -1;
    if (changes && undo_covers_path(path.text))
        return open_logged(path.text, oflag, mode);
    return REAL(open)(file, oflag, mode);
}

EXPORT int mkdir(const char *path, mode_t mode) {
    struct path real = drives_resolve(path);
    if (!undo_covers_path(real.text))
        return REAL(mkdir)(path, mode);
    return begin(real.text) ? finish(real.text, REAL(mkdir)(real.text, mode)) : -1;
}

EXPORT int rename(const char *old, const char *new) {
    struct path from = drives_resolve(old);
    struct path to = drives_resolve(new);
    if (!undo_covers_path(to.text))
        return REAL(rename)(old, new);
    if (!begin(to.text))
        return -1;
    int result = REAL(rename)(from.text, to.text);
    if (result == 0)
        undo_note_parent(from.text);
    return finish(to.text, result);
}

EXPORT int unlink(const char *name) {
    struct path real = drives_resolve(name);
    if (!undo_covers_path(real.text))
        return REAL(unlink)(name);
    return begin(real.text) ? finish(real.text, REAL(unlink)(real.text)) : -1;
}

EXPORT int rmdir(const char *path) {
    struct path real = drives_resolve(path);
    if (!undo_covers_path(real.text))
        return REAL(rmdir)(path);
    return begin(real.text) ? finish(real.text, undo_remove_folder(real.text)) : -1;
}

/* The C library's own would not call the two above. */
EXPORT int remove(const char *filename) {
    int result = unlink(filename);
    return result != 0 && errno == EISDIR ? rmdir(filename) : result;
}
