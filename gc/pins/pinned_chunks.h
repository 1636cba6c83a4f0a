/* pinned_chunks.h works out which queued chunks the reads on this node may still need, so that a
 * sweep can spare them.
 *
 * Invariants: If a read's range is unknown, or its rows cannot be read, every chunk queued since
 * the read began counts as needed.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "gc/pins/pins.h"
#include "keys/schema/key.h"

/* Sets is_needed[i] to 1 for each entry that is needed by a read which began at or after
 * `oldest_honoured_ts`, and leaves the other flags as they are. The entries must be sorted by
 * SHA-256. */
void pinned_chunks_mark(struct pins *pins, uint64_t oldest_honoured_ts,
                        const struct queue_entry *entries, size_t count, uint8_t *is_needed);
/* Marks every entry queued at or after `since_ts`. Use it for a read of which only the starting
 * time is known. */
void pinned_chunks_mark_since(uint64_t since_ts, const struct queue_entry *entries, size_t count,
                              uint8_t *is_needed);
