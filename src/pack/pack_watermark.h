/* pack_watermark.h keeps a small file beside the packs, with two values that the packs alone cannot
 * show once the cleaner has run: an upper bound on the stamps of the restamps that were dropped,
 * and the highest pack number used. Replay needs both to rebuild the index. Every drive has a copy,
 * so that they outlast the data folder.
 *
 * Invariants: The watermark rises before a restamp is dropped and before a pack is created. A
 * rebuilt index therefore lowers no chunk's stamp, and no pack number is given out twice.
 *
 * Threads: Any thread may raise the watermark. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"
#include "src/drive/drive_set.h"

struct pack_watermark {
    const char *folder;
    uint64_t packs_id; /* Random. An index stores the id of the packs that it was built from. */
    const struct drive_set *drives; /* May be NULL. */
    GMutex lock;                    /* Guards all below. */
    drive_mask current;             /* The drives whose copies have both values. */
    uint64_t ts;
    uint32_t pack;
};

/* Both borrow the string `folder`. */
MUST_USE bool pack_watermark_create(struct pack_watermark *watermark, const char *folder,
                                    struct error *err);
MUST_USE bool pack_watermark_open(struct pack_watermark *watermark, const char *folder,
                                  struct error *err);
/* Takes the highest values that the built-in drive or any other has. */
MUST_USE bool pack_watermark_open_on(struct pack_watermark *watermark,
                                     const struct drive_set *drives, bool create,
                                     struct error *err);
uint64_t pack_watermark_ts(struct pack_watermark *watermark);
/* Raises both values durably, also on every sound drive. An argument below the current value leaves
 * that value as it is. */
MUST_USE bool pack_watermark_raise(struct pack_watermark *watermark, uint64_t ts, uint32_t pack,
                                   struct error *err);
