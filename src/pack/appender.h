/* appender.h appends records to the newest pack file, syncs them, and enters them in the index.
 * Uploads, repair and the cleaner all write through it.
 *
 * Invariants: A record enters the index only after its bytes are synced on every mirror of its
 * pack, and records enter in the order in which they lie in the packs. A pack is never appended to
 * after a failed write or sync, or a restart.
 *
 * Threads: Any thread may append. Callers that arrive during a sync share the next one. */
#pragma once

#include "src/pack/mirror_table.h"
#include "src/pack/pack_watermark.h"
#include "src/pack/record_batch.h"

struct appender;

/* Enters a batch's records in the index. It runs under the index's writers' lock, once the records
 * are synced and have their pack ranges. */
typedef bool publish_fn(struct index_edit *edit, void *context, struct error *err);

/* Starts a new pack at the index's checkpoint. */
struct appender *appender_new(struct mirror_table *table, struct pack_watermark *watermark);
/* Accepts NULL. */
void appender_free(struct appender *appender);

/* Writes and syncs the batch, and then calls `publish`. The batch must not be empty. If a
 * drive fails meanwhile, the batch goes to a new pack on other drives. Fails with ERR_DISK_FULL or
 * ERR_UNAVAILABLE if too few drives have room or are in service. */
MUST_USE bool appender_append(struct appender *appender, struct record_batch *batch,
                              publish_fn *publish, void *context, struct error *err);
/* Ensures that this pack gets no more records, and lies wholly below the index's checkpoint. */
void appender_seal(struct appender *appender, uint32_t pack);
/* Seals the newest pack if one of its drives is out of service or draining. An open file would keep
 * that disk from being unmounted. */
void appender_leave_lost_drives(struct appender *appender);
