/* mount.h identifies where a path really is, in terms that neither a reboot nor a sandbox changes.
 * Device numbers will not do, because a reboot changes them, and nor will mount points, because a
 * sandbox changes those. A node uses this to check the location of its data folder.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

struct place {
    const char *file_system; /* The type, and the id if the file system has a stable one. */
    const char *inner_path;  /* From the root of that file system. */
    const char *mount_point;
};

/* A path that does not exist gets the place at which it would be created. */
MUST_USE bool mount_locate(const char *path, struct arena *arena, struct place *out,
                           struct error *err);
/* Returns a mount point at or above `path` that /etc/fstab lists but where nothing is mounted, or
 * NULL if there is none. */
const char *mount_find_missing(const char *path, struct arena *arena);
/* Compares only the text, so both paths must be absolute and canonical. A folder is within
 * itself. */
bool path_is_within(const char *path, const char *folder);
