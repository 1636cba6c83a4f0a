/* replay.h brings the index up to date with the packs when the chunk store opens. After a crash it
 * reads the records that the index has not seen. If the index is lost, it rebuilds all of it.
 *
 * Invariants: A record enters the index only if the disk itself holds it, not just the page cache,
 * and its bytes match its SHA-256. A rebuild also enters records of which only the header is
 * intact, and marks them as damaged.
 *
 * Threads: Replay runs on one thread, before anything else uses the index. */
#pragma once

#include "src/pack/index.h"
#include "src/pack/pack_watermark.h"

/* Leaves the checkpoint at the start of a pack that has never existed, and every pack dirty. */
MUST_USE bool replay_packs(const struct pack_watermark *watermark, struct index *index,
                           struct error *err);
