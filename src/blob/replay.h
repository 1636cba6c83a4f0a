/* replay.h: brings the index up to date with the packs, after a crash or after its loss.
 * Invariants: A record enters the index only if it is synced and its bytes have its SHA-256. */
#pragma once

#include "src/blob/index.h"
#include "src/blob/pack.h"

/* Leaves the checkpoint at the start of a pack that does not exist yet, and every pack dirty.
 * Sets *floor to what it has saved. */
MUST_USE bool replay_packs(const char *folder, struct index *index, struct pack_floor *floor,
                           struct error *err);
