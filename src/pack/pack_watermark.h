/* pack_watermark.h: the file beside the packs that says what they alone can no longer show.
 * Invariants: It rises before a restamp is dropped and before a pack is made. So an index that is
 *             rebuilt lowers no written_at, and no pack's number is given out twice.
 * Threads:    Any. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"

struct pack_watermark {
    const char *folder;
    uint64_t packs_id; /* Random. An index holds that of the packs that it was built from. */
    GMutex lock;       /* Guards these two. */
    uint64_t ts;
    uint32_t pack;
};

/* Borrows the folder. */
MUST_USE bool pack_watermark_create(struct pack_watermark *pack_watermark, const char *folder,
                                    struct error *err);
MUST_USE bool pack_watermark_open(struct pack_watermark *pack_watermark, const char *folder,
                                  struct error *err);
/* Durably. A lower value leaves its field as it is. */
MUST_USE bool pack_watermark_raise(struct pack_watermark *pack_watermark, uint64_t ts,
                                   uint32_t pack, struct error *err);
