/* lifecycle.h runs the lifecycle rules of all buckets, periodically on a thread of its own or on
 * demand, and reports what they have removed. expiry.h does the work for each bucket.
 *
 * Invariants: Only the leader runs periodic passes. A pass begins with the bucket in which the last
 * pass was cut short, so every bucket gets its turn, however often the node restarts.
 *
 * Threads: Any thread may call these functions. A node runs one pass at a time. */
#pragma once

#include "keys/records/lifecycle_due.h"
#include "src/object/objects.h"

enum {
    LIFECYCLE_PAGE_ROWS = 1000
};

struct lifecycle;

struct lifecycle *lifecycle_new(const struct objects *objects, size_t page_rows);
/* Starts the periodic passes; until then, passes run only on demand. A node runs a pass as soon as
 * it becomes the leader. */
void lifecycle_start(struct lifecycle *lifecycle, uint64_t interval_ms);
/* Makes a running pass end after its next commit, and makes later passes fail. */
void lifecycle_interrupt(struct lifecycle *lifecycle);
/* No lifecycle_run may be running. Accepts NULL. */
void lifecycle_free(struct lifecycle *lifecycle);

/* What a pass has removed, by enum subject_kind. */
struct lifecycle_tally {
    uint64_t removed[SUBJECT_KINDS];
    bool is_paused; /* The pass failed because the store is paused after a restore. */
};

extern const char *const lifecycle_tally_names[SUBJECT_KINDS];

/* Runs a pass over the whole of every bucket. It works on any node. A bucket that fails does not
 * hold up the other buckets. */
MUST_USE bool lifecycle_run(struct lifecycle *lifecycle, struct lifecycle_tally *out,
                            struct error *err);
/* Whether the rules wait because the clock has jumped. */
bool lifecycle_doubts_clock(const struct lifecycle *lifecycle);
void lifecycle_write_metrics(const struct lifecycle *lifecycle, GString *out);
