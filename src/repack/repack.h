/* repack.h runs the thread that moves settled chunks from packs into extents, and rewrites the
 * extents that hold dead bytes or are damaged. docs/repack.md explains the whole.
 *
 * In the background it rests for clients, as collection does. A run that an operator orders does
 * not: it takes all that waits, and then removes every dead byte from this node's disk.
 *
 * Invariants: Repack does nothing below format level 2. All its progress is replicated.
 *
 * Threads: Jobs run on repack's own thread. Any thread may order a run or read the status. */
#pragma once

#include "gc/gc.h"
#include "src/repack/backlog.h"

struct repack;

struct repack_settings {
    uint64_t after_ms;
    uint64_t pace_percent;
};

/* Registers its handler with the peers. */
struct repack *repack_new(struct replicas *replicas, struct gc *gc,
                          struct repack_settings settings);
void repack_start(struct repack *repack);
/* Makes a running job end soon. */
void repack_interrupt(struct repack *repack);
/* The peers must be stopped first. Accepts NULL. */
void repack_free(struct repack *repack);

/* These numbers are sent between nodes. */
enum repack_state {
    REPACK_IDLE,
    REPACK_BACKGROUND,
    /* The steps of a run. No node cleans up until all have stacked, since each node's extents leave
     * dead bytes on the others. */
    REPACK_STACKING,
    REPACK_WAITING,
    REPACK_CLEANING,
    REPACK_STATES
};

extern const char *const repack_state_names[REPACK_STATES];

struct repack_status {
    enum repack_state state;
    uint64_t run_id;  /* Of the last run that was ordered. */
    uint64_t extents; /* On this node's disk. */
    uint64_t extent_bytes;
    uint64_t examined_bytes; /* These four are those of struct repack_job. */
    uint64_t job_bytes;
    uint64_t job_percent;
    uint64_t written_bytes;
    uint64_t rewritten_bytes; /* It is not sent to other nodes. */
    uint64_t failures;
    uint64_t last_run_ms; /* When the last run ended, in Unix time; 0 if there was none. */
    bool is_held_back;    /* A running read has kept deleted metadata from that run. */
    char run_failure[sizeof((struct error){0}.cause)]; /* Empty unless that run failed. */
};

/* Returns the status of member `id`, which may be this node. Unless `run_id` is 0, it first
 * orders a run there. All members of one run get the same random id. */
MUST_USE bool repack_ask(struct repack *repack, uint64_t id, uint64_t run_id,
                         struct repack_status *out, struct error *err);
