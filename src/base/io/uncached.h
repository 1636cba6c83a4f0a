/* uncached.h: reads what the disk itself holds of a file, for a recovery.
 * After a failed sync Linux marks the pages clean, and keeps them. A later process can read them,
 * and its own sync succeeds without writing them. So the cache is dropped, and since that is only
 * a request, the reads also bypass it where the file system allows.
 * Invariants: What is read is durable. Nobody may be writing to the file. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

/* Syncs what a crash has left unsynced. Only uncached_read_at may read *fd. The caller closes it.
 */
MUST_USE bool uncached_open(const char *path, int *fd, struct error *err);
/* As file_read_at and file_load. */
MUST_USE bool uncached_read_at(int fd, void *out, size_t len, uint64_t offset, size_t *got,
                               struct error *err);
MUST_USE bool uncached_load(const char *path, struct arena *arena, struct slice *out,
                            struct error *err);
