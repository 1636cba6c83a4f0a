/* replay.h brings the index up to date with the packs, when the chunk store opens and when a drive
 * returns. After a crash it reads the records that the index has not seen. If the index is lost, it
 * rebuilds all of it. It takes the records of all of a pack's mirrors together.
 *
 * Invariants: A record enters the index only if the disk itself holds it, not just the page cache,
 * and its bytes match its SHA-256. A rebuild also enters records of which only the header is
 * intact, and marks them as damaged. No record displaces one that has more intact copies. A mirror
 * that could not be read to its end is known only if enough others could. Until then the cleaner
 * leaves it alone.
 *
 * Threads: replay_packs runs before anything else uses the index. During replay_drives, neither the
 * cleaner nor another replay may run. */
#pragma once

#include "src/pack/mirror_table.h"
#include "src/pack/pack_watermark.h"

/* Leaves the checkpoint at the start of a pack that has never existed, and every pack dirty. Only a
 * failure of the built-in drive or of the index makes it fail. */
MUST_USE bool replay_packs(struct pack_watermark *watermark, struct mirror_table *table,
                           struct error *err);
/* Does the same for the sealed packs of drives that have returned or were added. Those that could
 * be listed are in the table's `scanned` afterwards. */
MUST_USE bool replay_drives(struct pack_watermark *watermark, struct mirror_table *table,
                            drive_mask drives, struct error *err);
