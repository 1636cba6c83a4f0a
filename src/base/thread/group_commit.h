/* group_commit.h: jobs that arrive while earlier ones run are run together, by one of their
 * callers. Invariants: With one leader at most, jobs run in the order of their arrival. Threads:
 * Any. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The first job is the calling thread's own. */
typedef void run_group_fn(void *context, void *const *jobs, size_t count);

/* Zeroed, it is ready. It must not move. */
struct group_commit {
    GMutex lock;
    GQueue waiting;
    size_t leaders;
};

/* The same for all the jobs of a grouper. */
struct group_rules {
    run_group_fn *run;
    size_t leaders_max;
    size_t weight_max; /* Of a group of more than one. */
    /* A job that has waited this long runs all the same. With 0 it waits. */
    uint64_t patience_ms;
};

/* Returns when the job has run. */
void group_commit_run(struct group_commit *group_commit, const struct group_rules *rules,
                      void *context, void *job, size_t weight);
