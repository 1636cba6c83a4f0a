/* drives.h finds the disk behind a node's drive, and makes calls to it fail or hang.
 * CHAOS_FOLDER/drives/N is a mount point: a link to the disk CHAOS_FOLDER/disks/K, which the test
 * may point elsewhere at any time.
 *
 * Threads: Any thread may call these functions, but not under the undo log's lock. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "tests/tools/chaos/control.h"

enum disk_access {
    DISK_READ,
    DISK_WRITE,
    DISK_SYNC,
};

struct path {
    char text[PATH_MAX];
};

/* Returns the path with its mount point followed, so that a change and its record in the undo log
 * go to one disk. Other paths stay as they are. */
struct path drives_resolve(const char *path);
/* Returns whether a resolved path is a disk or lies on one. */
bool drives_hold(const char *path);

/* Both wait while the disk hangs. They return false, with errno set, if the call must fail. */
bool drives_admit_path(const char *path, enum disk_access access);
bool drives_admit_fd(int fd, enum disk_access access);

/* These two never wait, so they may be called under the lock. */
enum disk_fault drives_fault_of_path(const char *path);
enum disk_fault drives_fault_of_fd(int fd);
