/* key_job.h works through the tasks of one key, from its oldest version to its newest.
 *
 * Invariants: A version is sent only once each older one has been, or counts as failed. A job ends
 * as soon as the bucket's settings are no longer those that its probes were made for.
 *
 * Threads: A job belongs to one thread at a time. No two jobs may run for the same key. */
#pragma once

#include "src/replication/claims.h"
#include "src/replication/send/delivery.h"

struct replication_counters {
    counter_t sent_versions;
    counter_t sent_bytes;
    counter_t failures;
};

struct key_job {
    struct arena arena; /* Holds the slices below, and the probes. */
    struct slice bucket;
    struct slice bucket_scope;
    uint64_t bucket_versionstamp;
    struct slice key;
    const struct probe *probes; /* One for each destination. */

    /* The result. */
    bool has_sent;
    bool has_failed;  /* If so, `failure` is the last one. */
    bool needs_probe; /* The failure may be that of the whole destination. */
    struct error failure;
};

struct key_job_tools {
    const struct objects *objects;
    struct sender *sender;
    struct claims *claims;
    struct replication_counters *counters;
};
void key_job_run(struct key_job *job, const struct key_job_tools *tools);

void key_job_free(struct key_job *job);
