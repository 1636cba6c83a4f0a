/* log_consumer.h: takes an asynchronous projector through the change log, and trims that log.
 * Invariants: A bundle commits with the new offset, under a check of the old one, and nothing else
 *             writes the projector's views. So each change counts once, whoever crashes or leads.
 *             A change that fails is never skipped.
 * Threads:    Any, on any node. */
#pragma once

#include "src/projector/projection.h"

enum {
    MERGED_BYTES_FULL = 128 * KIB,
    MERGED_CHANGES_MAX = 4096,
};

/* Flushes one bundle, if this node sees any change. It ends when it is full, at the end of the log,
 * or before a read of a range that it touches. */
MUST_USE bool log_consumer_step(struct cluster *cluster, const struct processor *projector,
                                bool *has_more, struct error *err);
/* Until it has taken in every change that was acknowledged before the call. */
MUST_USE bool log_consumer_catch_up(struct cluster *cluster, const struct processor *projector,
                                    struct error *err);
/* Deletes a page of the changes that all of these projectors have taken in. */
MUST_USE bool log_consumer_trim(struct cluster *cluster, const struct processor *all, size_t count,
                                bool *has_more, struct error *err);

struct lag {
    uint64_t changes;
    uint64_t oldest_ms;    /* When the first of them was committed. */
    uint64_t kept_changes; /* In the log, for any projector. */
};

MUST_USE bool log_consumer_read_lag(struct snapshot *snapshot, const struct processor *projector,
                                    struct lag *out, struct error *err);
