/* backlog.h works through the versions that wait for repack (keys/records/backlog_record.h), one
 * bucket at a time and the oldest first. Each bucket's jobs run on one node, chosen by its
 * generation among those that are up.
 *
 * Invariants: A row is removed only after the job that covers it has committed. Two nodes that both
 * take a bucket waste work, but harm nothing.
 *
 * Threads: One thread at a time may run jobs. Any thread may measure the backlog. */
#pragma once

#include "src/repack/job.h"

/* Returns whether this node repacks the bucket with this generation. */
bool backlog_is_own(struct replicas *replicas, uint64_t generation);

/* A version is due if it was written by that time, or by that entry of the log. */
struct backlog_cutoff {
    uint64_t modified_ms;
    uint64_t index;
};

/* Runs one job for each of this node's buckets that has a version which is due. Sets *has_worked if
 * any job succeeds. A job that fails does not keep the other buckets waiting. */
MUST_USE bool backlog_run_round(struct repack_job *job, struct backlog_cutoff cutoff,
                                bool *has_worked, struct error *err);

struct backlog_size {
    uint64_t versions;
    uint64_t bytes;
};

enum {
    BACKLOG_COUNTED_MAX = 100000
};

/* It counts at most BACKLOG_COUNTED_MAX versions. */
MUST_USE bool backlog_measure_size(struct cluster *cluster, struct backlog_size *out,
                                   struct error *err);
