/* appender.h appends records to the newest pack file, syncs them, and enters them in the index.
 * Uploads, repair and the cleaner all write through it.
 *
 * Invariants: A record enters the index only after its bytes are synced, and records enter in the
 * order in which they lie in the packs. A pack is never appended to after a failed write or a
 * restart.
 *
 * Threads: Any thread may append. Callers that arrive during a sync share the next one. */
#pragma once

#include "src/pack/index.h"
#include "src/pack/pack_watermark.h"
#include "src/pack/record_batch.h"

struct appender;

/* Enters a batch's records in the index. It runs under the index's writers' lock, once the records
 * are synced and have their pack ranges. */
typedef bool publish_fn(struct index_edit *edit, void *context, struct error *err);

/* Starts a new pack at the index's checkpoint. */
struct appender *appender_new(const char *folder, struct pack_watermark *watermark,
                              struct index *index);
/* Accepts NULL. */
void appender_free(struct appender *appender);

/* Writes and syncs the batch, and then calls `publish`. The batch must not be empty. */
MUST_USE bool appender_append(struct appender *appender, struct record_batch *batch,
                              publish_fn *publish, void *context, struct error *err);
/* Ensures that this pack gets no more records, and lies wholly below the index's checkpoint. */
void appender_seal(struct appender *appender, uint32_t pack);
