/* lifecycle.h: lifecycle rules as a service: its thread, a pass on demand, and what it reports.
 * Invariants: Only the leader runs passes unasked. A pass begins with the bucket in which the last
 *             one was cut short, so every bucket gets its turn, however often the node restarts.
 * Threads:    Any. A node's passes take turns. */
#pragma once

#include "keys/records/lifecycle_due.h"
#include "src/object/objects.h"

enum {
    LIFECYCLE_PAGE_ROWS = 1000
};

struct lifecycle;

struct lifecycle *lifecycle_new(const struct objects *objects, size_t page_rows);
/* Until this call, passes run only on demand. A node runs one as soon as it leads. */
void lifecycle_start(struct lifecycle *lifecycle, uint64_t interval_ms);
/* Makes a running pass end after its next commit, and later ones fail. */
void lifecycle_interrupt(struct lifecycle *lifecycle);
/* No lifecycle_run may be running. Accepts NULL. */
void lifecycle_free(struct lifecycle *lifecycle);

/* What a pass has removed, by enum subject_kind. */
struct lifecycle_tally {
    uint64_t removed[SUBJECT_KINDS];
    bool is_paused; /* The pass has failed because the store waits after a restore. */
};

extern const char *const lifecycle_tally_names[SUBJECT_KINDS];

/* Covers every bucket whole, on any node. One that fails does not hold up the others. */
MUST_USE bool lifecycle_run(struct lifecycle *lifecycle, struct lifecycle_tally *out,
                            struct error *err);
void lifecycle_write_metrics(const struct lifecycle *lifecycle, GString *out);
