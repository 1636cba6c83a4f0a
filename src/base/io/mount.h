/* mount.h: says where a path really is, in terms that a reboot or a sandbox does not change.
 * Device numbers change with the first, and mount points with the second.
 * Threads: Any. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

struct place {
    const char *file_system; /* Its type, and its id if it has one that lasts. */
    const char *inner_path;  /* From the root of that file system. */
    const char *mount_point;
};

/* A path that does not exist gets the place at which it would be created. */
MUST_USE bool mount_locate(const char *path, struct arena *arena, struct place *out,
                           struct error *err);
/* A folder at or above the path that /etc/fstab lists and that has nothing mounted, or NULL. */
const char *mount_find_missing(const char *path, struct arena *arena);
/* Pure. Both are absolute and canonical. A folder is within itself. */
bool path_is_within(const char *path, const char *folder);
