/* gc.h runs garbage collection as a service. It owns collection's threads, runs passes on demand,
 * and reports their status. The passes themselves are in gc/release/ and gc/sweep/, and the section
 * "Collection" of docs/architecture.md explains how they fit together.
 *
 * Threads: Any thread may run a pass or read the status. Passes of one kind take turns, and passes
 * of different kinds run side by side. */
#pragma once

#include "gc/pass/collector.h"

struct gc;

struct gc_settings {
    uint64_t grace_ms;
    uint64_t interval_ms;
    uint64_t orphan_grace_ms;
    uint64_t orphan_interval_ms;
    uint64_t pace_percent; /* The share of the time that a pass works while clients are busy. */
    uint64_t repack_after_ms;
};

struct gc *gc_new(struct replicas *replicas, struct gc_settings settings);
/* Until this call, passes run only on demand. */
void gc_start(struct gc *gc);
/* Makes running passes end soon, and later ones do nothing. */
void gc_interrupt(struct gc *gc);
/* The peers must be stopped first. Accepts NULL. */
void gc_free(struct gc *gc);
struct collector *gc_collector(struct gc *gc);

enum gc_pass {
    PASS_RELEASE,
    PASS_SWEEP,
    PASS_ORPHAN,
    GC_PASSES
};

extern const char *const gc_pass_names[GC_PASSES];

MUST_USE bool gc_run_pass(struct gc *gc, enum gc_pass pass, struct error *err);
/* Runs every pass, in the order in which space comes back. The grace periods still apply. */
MUST_USE bool gc_run(struct gc *gc, struct error *err);
/* Drops at once what repack has made surplus on this node, and returns its space: see repacked.h.
 */
MUST_USE bool gc_drop_repacked(struct gc *gc, struct error *err);
/* Fails with ERR_CORRUPT while this node keeps an extent's file only because damage hides whether
 * it is needed. */
MUST_USE bool gc_require_no_doubtful_file(struct gc *gc, struct error *err);
/* Returns whether background work should rest for the clients of any node. */
bool gc_clients_are_busy(struct gc *gc);
/* Removes from this node's files all that it has unlinked, deleted or overwritten: see purge.h. */
MUST_USE bool gc_purge(struct gc *gc, struct error *err);
/* The same in the background, after gc_start. Returns a ticket for gc_has_purged. */
uint64_t gc_ask_for_purge(struct gc *gc);
bool gc_has_purged(const struct gc *gc, uint64_t ticket);

struct gc_status {
    uint64_t queue_depth;
    uint64_t oldest_age_ms;
    uint64_t staging_attempts;
    uint64_t pending_releases;
    uint64_t pending_buckets;
    uint64_t backup_holds;
    uint64_t last_success_ms[GC_PASSES]; /* Unix time; 0 if there was none since the start. */
    uint64_t failures[GC_PASSES];
    uint64_t failures_in_a_row[GC_PASSES]; /* Without those for lack of other nodes. */
};

enum {
    GC_MARKERS_COUNTED_MAX = 100000
};

MUST_USE bool gc_read_status(struct gc *gc, struct gc_status *out, struct error *err);
