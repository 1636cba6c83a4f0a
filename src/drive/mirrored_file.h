/* mirrored_file.h writes one new file under the same name on several drives, all at once.
 *
 * Invariants: A call succeeds only if it succeeded on every drive. After a failed sync, nothing
 * that was written since the last good one may be relied on, whatever later syncs say.
 *
 * Threads: One thread at a time may write, while one other syncs. */
#pragma once

#include "src/base/mem/slab.h"
#include "src/drive/drive_set.h"

struct mirrored_file;

/* Durably creates `name` in the packs/ of each drive. A failure may leave some of the files. */
MUST_USE bool mirrored_file_create(const struct drive_set *set, drive_mask drives, const char *name,
                                   struct mirrored_file **out, struct error *err);
/* Accepts NULL. */
void mirrored_file_close(struct mirrored_file *file);

struct mirrored_write {
    /* A drive that hangs goes on using the bytes. A failure may therefore leave a copy of the slab
     * in its place, at another address. */
    struct slab *slab;
    size_t capacity; /* What the slab was taken for. */
    size_t len;
    uint64_t offset;
    uint64_t zeros_end; /* Zeros follow the bytes up to this offset, if it lies beyond them. */
    bool is_direct;     /* It is aligned, and bypasses the page cache where that is possible. */
};

/* Does not sync. */
MUST_USE bool mirrored_file_write(struct mirrored_file *file, struct mirrored_write write,
                                  struct error *err);
MUST_USE bool mirrored_file_sync(struct mirrored_file *file, struct error *err);
