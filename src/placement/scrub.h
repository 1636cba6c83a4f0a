/* scrub.h: the thread that reads all of this node's chunks and metadata now and then, to find rot
 * while other copies are still good. Repair then fetches what it has marked.
 * Invariants: It keeps to its rate, and a restart resumes its pass.
 * Threads:    Any. */
#pragma once

#include "src/placement/replicas.h"

struct scrub;

struct scrub_settings {
    uint64_t bytes_per_second;
    uint64_t interval_ms; /* From the beginning of one pass to that of the next. 0 for never. */
};

/* Registers its handler with the peers. */
struct scrub *scrub_new(struct replicas *replicas, struct scrub_settings settings);
void scrub_start(struct scrub *scrub);
/* The peers must be stopped first. Accepts NULL. */
void scrub_free(struct scrub *scrub);

/* Of the running pass, or else of the last. */
struct scrub_status {
    bool is_running;
    bool has_failed; /* Some of the metadata, or of the index, cannot be read. */
    uint64_t progress_percent;
    uint64_t checked_bytes;
    uint64_t damaged_chunks;
    uint64_t last_ended_ms; /* Unix time; 0 if no pass has got to its end. */
};

struct scrub_order {
    bool begins;               /* A new pass, in place of any that runs. */
    uint64_t bytes_per_second; /* For that pass, or 0 for the node's own rate. */
};

/* Of any member, this one too. */
MUST_USE bool scrub_ask(struct scrub *scrub, uint64_t id, struct scrub_order order,
                        struct scrub_status *out, struct error *err);
void scrub_write_metrics(struct scrub *scrub, GString *out);
