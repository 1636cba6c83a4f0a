/* export_name.h: which keys can be paths, and what the others are called instead. Pure. */
#pragma once

#include "src/base/arena.h"

/* Why the key cannot be a path below its bucket's folder, or NULL if it can. An empty object whose
 * key ends in a slash can: it is a folder. */
const char *export_name_fault(struct slice key, uint64_t size);
/* One file name, of at most 255 bytes, that no other key has. */
const char *export_name_escape(struct slice key, struct arena *arena);
