/* secret_rows.h knows every kind of row that holds a secret. It counts the secrets, and seals those
 * that are plain or under an earlier master key.
 *
 * Invariants: A row is rewritten under a check, and only its secrets change. A secret that this
 * node cannot open stays as it is.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/objects.h"

struct secret_census {
    uint64_t sealed; /* Under the current key. */
    uint64_t plain;
    uint64_t outdated;   /* Under an earlier key that this node has. */
    uint64_t unreadable; /* Damaged, or under a key that this node lacks. */
};

MUST_USE bool secret_rows_count(struct vault *vault, struct snapshot *snapshot,
                                struct secret_census *out, struct error *err);

/* Seals the next page of those that the snapshot shows to need it. The store must seal secrets, and
 * this node must have the current key. Sets *has_more unless there were none. */
MUST_USE bool secret_rows_seal_page(const struct objects *objects, struct snapshot *snapshot,
                                    bool *has_more, struct error *err);
