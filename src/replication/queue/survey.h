/* survey.h tells how far replication has got: for one version, and for each bucket.
 *
 * Invariants: It reads only the snapshot, so every node gives the same answer.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/remote/remote_use.h"
#include "src/replication/queue/task.h"

/* Sets *out to the value of x-amz-replication-status, or to NULL if the version has none. */
MUST_USE bool survey_version(struct snapshot *snapshot, const struct bucket *bucket,
                             struct slice key, const struct manifest *version, const char **out,
                             struct error *err);

enum {
    /* A survey reads about so many tasks, shared evenly among the buckets. */
    SURVEY_TASKS_MAX = 200 * 1000
};

struct queue_summary {
    uint64_t pending;
    uint64_t failed;
    uint64_t lag_ms; /* How long the oldest pending version has waited. */
    bool is_partial; /* The queue is longer than what was read. */
};

struct bucket_survey {
    struct remote_use use;
    struct queue_summary queue;
};
/* Appends a struct bucket_survey for each bucket that has rules. Their slices are in the arena. */
MUST_USE bool survey_buckets(struct snapshot *snapshot, uint64_t now_ms, struct arena *arena,
                             GArray *out, struct error *err);
