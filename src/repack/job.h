/* job.h defines what the jobs of repack share: where they work, and what they count. It also has
 * the job that carries out a plan.
 *
 * Invariants: A job commits an extent at a time, and what it has committed stays if it then fails
 * or the node crashes. The same job can be run again, and skips what is done.
 *
 * Threads: One thread at a time may run jobs with one struct repack_job. Any may read its counters.
 */
#pragma once

#include "src/repack/plan.h"

struct repack_job {
    struct replicas *replicas;
    /* Even the chunks that cannot shrink go into extents. */
    bool moves_everything;
    bool is_urgent; /* The running job restores protection, and does not rest for clients. */
    uint64_t recoded_up_to;  /* The extent after which recoding to save space resumes. */
    uint64_t roster_version; /* The last that recoding has seen, and when it first did. */
    uint64_t roster_seen_ms;
    atomic_bool stopping; /* A job then fails soon, with ERR_UNAVAILABLE. */
    /* These count from the start of the process. */
    counter_t examined_bytes; /* Of versions, whether or not their chunks were new. */
    counter_t written_bytes;
    counter_t rewritten_bytes; /* The part of written_bytes that has replaced older extents. */
    /* The running job: the bytes of versions that it covers, and how far it has written them. */
    counter_t job_bytes;
    counter_t job_percent;
};

/* Call this between steps. It rests if clients are busy, and fails if the job must stop. */
MUST_USE bool repack_job_step(struct repack_job *job, struct error *err);

/* Writes the plan's stacks into extents, and records which chunks stay in packs. */
MUST_USE bool repack_job_carry_out(struct repack_job *job, const struct plan *plan,
                                   uint64_t generation, struct error *err);
