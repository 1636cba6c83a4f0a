/* export_name.h decides which object keys can be used as paths, and makes file names for those that
 * cannot.
 *
 * Threads: These functions keep no state and do no I/O, so any thread may call them. */
#pragma once

#include "src/base/arena.h"

/* Returns why the key cannot be a path below its bucket's folder, or NULL if it can. An empty
 * object whose key ends in a slash is allowed, and becomes a folder. */
const char *export_name_fault(struct slice key, uint64_t size);
/* Returns a single file name, of at most 255 bytes, that no other key maps to. */
const char *export_name_escape(struct slice key, struct arena *arena);
