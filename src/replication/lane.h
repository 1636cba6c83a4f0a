/* lane.h decides what one bucket sends next. A lane probes the bucket's destinations, goes round
 * its queue in laps, and takes a step of the backfill after each lap.
 *
 * Invariants: While no destination takes versions, a lane gives out no job and changes no task, and
 * probes ever more rarely. It keeps nothing that a new leader would miss.
 *
 * Threads: A lane belongs to the thread of its crew. */
#pragma once

#include "src/replication/key_job.h"

/* What the lanes of one remote share. */
struct lane_setting {
    const struct objects *objects;
    struct remote_link link;
    GPtrArray *running; /* The jobs that have been given out and have not ended. */
    size_t lane_count;
    /* The last probe that got no answer. It stands for all probes until `silent_until_ms`. */
    struct probe silence;
    uint64_t silent_until_ms;
};

struct lane;
struct lane *lane_new(struct slice bucket, struct slice bucket_scope);
void lane_free(struct lane *lane);

/* Sets *out to a new job, or to NULL if none is due. It may block on the remote. */
MUST_USE bool lane_next(struct lane *lane, struct lane_setting *setting, struct key_job **out,
                        struct error *err);
void lane_note_result(struct lane *lane, const struct key_job *job);
