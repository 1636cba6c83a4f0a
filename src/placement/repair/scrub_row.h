/* scrub_row.h saves the scrub's progress as one row of the local index, so that a pass can resume
 * after a restart.
 *
 * Invariants: Losing the row only repeats some work, so it is not synced.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/pack/verify.h"

struct scrub_row {
    bool is_running;
    bool has_failed;
    uint64_t began_ms; /* Both are Unix time. */
    uint64_t last_ended_ms;
    struct verification chunks;
    uint64_t after_extent; /* See extent_verify_next. */
};

/* Returns false if the row is missing or cannot be read. */
MUST_USE bool scrub_row_load(struct chunk_store *chunk_store, struct scrub_row *out);
void scrub_row_save(struct chunk_store *chunk_store, const struct scrub_row *row);
