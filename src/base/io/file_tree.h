/* file_tree.h deletes and measures a folder together with everything below it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

/* Follows no symbolic link. Deleting a missing path succeeds. */
MUST_USE bool file_tree_delete(const char *path, struct error *err);
/* Counts bytes as `du` does. Follows a symbolic link only if `path` itself is one, and skips what
 * it cannot read. */
uint64_t file_tree_disk_bytes(const char *path);
/* A new file system's lost+found does not count. */
MUST_USE bool file_tree_is_empty(const char *path, bool *out, struct error *err);
