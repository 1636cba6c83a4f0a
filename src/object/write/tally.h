/* tally.h keeps an open upload's tally row, and through it the bytes of open uploads in the
 * bucket's usage.
 *
 * Invariants: A bucket's USAGE_PART_BYTES is the sum of its uploads' TALLY_BYTES. Format 1 has
 * neither, so an upload with a part from then is uncounted, until it gets another part or
 * tally_count_old_uploads runs. The parts of a counted upload only add to its tally, so they do not
 * conflict with each other.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/bucket.h"

enum tally_field {
    TALLY_WRITES, /* Every part that commits adds 1. */
    TALLY_COUNTED_WRITES,
    TALLY_BYTES,
};

/* Whether TALLY_BYTES is the size of all the upload's parts. */
bool tally_is_counted(const struct counters *tally);

/* An open upload, as a decision has found it. */
struct tally_target {
    const struct objects *objects;
    const struct bucket *bucket; /* From bucket_require. */
    struct slice key;
    struct slice upload_scope;
};

/* Records a part that grows the upload by that much. Fails with ERR_QUOTA_EXCEEDED. It runs the
 * projectors, so it must be the decision's last step. */
MUST_USE bool tally_add_part(struct decision *decision, const struct tally_target *target,
                             int64_t growth_bytes, struct error *err);
/* Deletes the tally, and makes the commit depend on it. Sets *usage to the change to the bucket's
 * usage, which the caller must pass on. */
MUST_USE bool tally_close(struct decision *decision, struct slice upload_scope,
                          struct counters *usage, struct error *err);
/* Passes on a change to the usage in which no version takes part, as the decision's last step. */
MUST_USE bool tally_project(struct decision *decision, const struct tally_target *target,
                            const struct counters *usage, struct error *err);

/* Counts those of the bucket's uploads that are uncounted in the snapshot. If that is at format 2,
 * none is uncounted afterwards. */
MUST_USE bool tally_count_old_uploads(const struct objects *objects, struct snapshot *snapshot,
                                      const struct bucket *bucket, struct error *err);
