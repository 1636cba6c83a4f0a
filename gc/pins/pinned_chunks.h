/* pinned_chunks.h: which queued chunks the reads on this node may still come to read.
 * Invariants: On any doubt a chunk is needed.
 * Threads:    Any. */
#pragma once

#include "gc/pins/pins.h"
#include "keys/schema/key.h"

/* The entries are in the order of their SHA-256. Sets is_needed[i] to 1 for each that is needed by
 * a read which began at or after `oldest_honoured_ts`, and leaves the others as they are. */
void pinned_chunks_mark(struct pins *pins, uint64_t oldest_honoured_ts,
                        const struct queue_entry *entries, size_t count, uint8_t *is_needed);
/* For a read of which only its beginning is known. */
void pinned_chunks_mark_since(uint64_t since_ts, const struct queue_entry *entries, size_t count,
                              uint8_t *is_needed);
