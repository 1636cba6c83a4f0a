/* scrub.h runs the thread that periodically reads all of this node's chunks, its metadata and its
 * log, to find damage while other copies are still good. Repair then fetches the chunks that the
 * scrub has marked.
 *
 * Invariants: The scrub keeps to its configured rate. After a restart it resumes the pass that was
 * running.
 *
 * Threads: Passes run on the scrub's own thread. Any thread may start one or read the status. */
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

/* Describes the running pass, or else the last one. */
struct scrub_status {
    bool is_running;
    bool has_failed; /* Some of the metadata, or of the index, cannot be read. */
    uint64_t progress_percent;
    uint64_t checked_bytes;
    uint64_t damaged_chunks;
    uint64_t last_ended_ms; /* Unix time; 0 if no pass has got to its end. */
};

struct scrub_order {
    bool begins;               /* Starts a new pass, in place of any running one. */
    uint64_t bytes_per_second; /* For that pass, or 0 for the node's own rate. */
};

/* Sends the order to member `id`, which may be this node, and returns that member's status. A
 * zeroed order only reads the status. */
MUST_USE bool scrub_ask(struct scrub *scrub, uint64_t id, struct scrub_order order,
                        struct scrub_status *out, struct error *err);
void scrub_write_metrics(struct scrub *scrub, GString *out);
