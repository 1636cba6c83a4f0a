/* replay.h: brings the index up to date with the packs, after a crash or after its loss.
 * Invariants: A record enters the index only if the disk itself holds it, with its SHA-256.
 *             A rebuild also enters those of which only the header is whole, marked as damaged. */
#pragma once

#include "src/pack/index.h"
#include "src/pack/pack_watermark.h"

/* Leaves the checkpoint at the start of a pack that has never existed, and every pack dirty. */
MUST_USE bool replay_packs(const struct pack_watermark *pack_watermark, struct index *index,
                           struct error *err);
