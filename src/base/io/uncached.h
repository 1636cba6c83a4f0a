/* uncached.h reads what the disk itself holds of a file, for use in recovery.
 *
 * After a failed sync, Linux marks the pages clean and keeps them. A later process can read those
 * pages, and its own sync succeeds without writing them. These functions therefore drop the file's
 * cache and, because the kernel may ignore that request, also read with O_DIRECT where the file
 * system allows it.
 *
 * Invariants: What is read is durable.
 *
 * Threads: Any thread may call these functions, but nobody may be writing to the file. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

/* Opens the file, and syncs what a crash has left unsynced. Only uncached_read_at may read *fd,
 * which the caller closes. */
MUST_USE bool uncached_open(const char *path, int *fd, struct error *err);
/* These behave like file_read_at and file_load. */
MUST_USE bool uncached_read_at(int fd, void *out, size_t len, uint64_t offset, size_t *got,
                               struct error *err);
MUST_USE bool uncached_load(const char *path, struct arena *arena, struct slice *out,
                            struct error *err);
