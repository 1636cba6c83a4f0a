/* appender.h: appends records to the newest pack, syncs them and enters them in the index.
 * Invariants: A record reaches the index only after its sync, and in the order of the packs.
 *             A pack is never appended to after a failed write or a restart.
 * Threads:    Any. Callers that arrive during a sync share the next one. */
#pragma once

#include "src/pack/index.h"
#include "src/pack/pack_watermark.h"
#include "src/pack/record_batch.h"

struct appender;

/* Runs under the writers' lock, when the records are synced and know their extents. */
typedef bool publish_fn(struct index_edit *edit, void *context, struct error *err);

/* Starts a new pack at the index's checkpoint. */
struct appender *appender_new(const char *folder, struct pack_watermark *pack_watermark,
                              struct index *index);
/* Accepts NULL. */
void appender_free(struct appender *appender);

/* The parcel must have a record. */
MUST_USE bool appender_append(struct appender *appender, struct record_batch *record_batch,
                              publish_fn *publish, void *context, struct error *err);
/* Afterwards this pack gets no more records, and lies wholly below the checkpoint. */
void appender_seal(struct appender *appender, uint32_t pack);
