/* log_consumer.h feeds the change log to an asynchronous projector, commits the projector's writes,
 * and trims the log. A projector's offset is the row that says how far it has got.
 *
 * Invariants: The merged writes commit together with the new offset, under a check of the old one,
 * and nothing else writes the projector's views. So each change counts once, across crashes and
 * changes of leader. A change that fails is never skipped.
 *
 * Threads: Any thread on any node may call these functions. */
#pragma once

#include "src/object/objects.h"
#include "src/projector/projection.h"

enum {
    MERGED_BYTES_FULL = 128 * KIB,
    MERGED_CHANGES_MAX = 4096,
};

/* Projects the next changes, if this node sees any, and commits their merged writes in one
 * transaction. The step ends at either limit above, at the end of the log, or before the projector
 * reads a range that the merged writes touch. */
MUST_USE bool log_consumer_step(const struct objects *objects, const struct processor *projector,
                                bool *has_more, struct error *err);
/* Runs steps until the projector has processed every change that was acknowledged before the call.
 * Fails with ERR_UNAVAILABLE if that takes too long. */
MUST_USE bool log_consumer_catch_up(const struct objects *objects,
                                    const struct processor *projector, struct error *err);
/* Deletes a page of the changes that all of these projectors have processed. */
MUST_USE bool log_consumer_trim(struct cluster *cluster, const struct processor *all, size_t count,
                                bool *has_more, struct error *err);

struct lag {
    uint64_t changes;      /* Not yet processed by the projector. */
    uint64_t oldest_ms;    /* When the first of them was committed. */
    uint64_t kept_changes; /* All that are still in the log, processed or not. */
};

MUST_USE bool log_consumer_read_lag(struct snapshot *snapshot, const struct processor *projector,
                                    struct lag *out, struct error *err);
