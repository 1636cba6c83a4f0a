/* group_commit.h batches jobs from many threads, as LevelDB batches its writers. Jobs that arrive
 * while earlier ones run wait in a queue. One of their callers then becomes a leader, and runs them
 * all as a group. Pack syncs and small uploads are batched in this way.
 *
 * Invariants: With at most one leader, jobs run in the order of their arrival.
 *
 * Threads: Any thread may submit a job. The job runs on that thread or on another caller's. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The first job is the calling thread's own. */
typedef void run_group_fn(void *context, void *const *jobs, size_t count);

/* A zeroed struct is ready for use. It must not be moved. */
struct group_commit {
    GMutex lock;
    GQueue waiting;
    size_t leaders;
};

/* All callers of one group_commit must pass the same rules. */
struct group_rules {
    run_group_fn *run;
    size_t leaders_max;
    size_t weight_max; /* Limits a group's total weight. A heavier job runs alone. */
    /* A job that has waited this long leads a group even beyond leaders_max. 0 means no limit on
     * the wait. */
    uint64_t patience_ms;
};

/* Returns when the job has run. */
void group_commit_run(struct group_commit *queue, const struct group_rules *rules, void *context,
                      void *job, size_t weight);
