/* scrub_row.h: how far the scrub has got, as the local index keeps it.
 * Invariants: It only saves work, so it is not synced. */
#pragma once

#include "src/pack/verify.h"

struct scrub_row {
    bool is_running;
    bool has_failed;
    uint64_t began_ms; /* Both are Unix time. */
    uint64_t last_ended_ms;
    struct verification chunks;
};

/* False if there is none that can be read. */
MUST_USE bool scrub_row_load(struct chunk_store *chunk_store, struct scrub_row *out);
void scrub_row_save(struct chunk_store *chunk_store, const struct scrub_row *row);
