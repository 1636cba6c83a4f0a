/* allowance.h keeps root's consent that a bucket replicates to one bucket at a remote. The remote's
 * keys may reach many buckets there, so each destination needs its own.
 *
 * Invariants: An allowance names one generation of a bucket and one serial of a remote, so it ends
 * with either.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/remote/replication_rules.h"
#include "src/object/bucket.h"

struct allowance {
    struct slice remote;
    struct slice bucket;
    struct slice destination;
};
MUST_USE bool allowance_set(const struct objects *objects, struct allowance allowance,
                            bool is_allowed, struct error *err);
/* Fails with ERR_ACCESS_DENIED unless root has put the rules, or allows that destination. */
MUST_USE bool allowance_require(struct snapshot *snapshot, const struct bucket *bucket,
                                const struct replication_rules *rules, size_t destination,
                                struct error *err);
/* Appends a struct allowance for each that is in force. Their slices are in the arena. */
MUST_USE bool allowance_list(struct snapshot *snapshot, struct arena *arena, GArray *out,
                             struct error *err);
