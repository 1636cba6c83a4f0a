/* file_tree.h: a folder with all that is below it. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

/* Follows no link. Deleting what is not there succeeds. */
MUST_USE bool file_tree_delete(const char *path, struct error *err);
/* As `du` counts them. It follows a link only if `path` is one, and skips what it cannot read. */
uint64_t file_tree_disk_bytes(const char *path);
/* A new file system's lost+found does not count. */
MUST_USE bool file_tree_is_empty(const char *path, bool *out, struct error *err);
