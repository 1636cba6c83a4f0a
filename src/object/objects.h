/* objects.h defines what all operations on buckets, objects and uploads share: the services that
 * they run on, their clocks, and `struct read_view`, a snapshot whose chunks are safe to read.
 *
 * Invariants: Every operation is linearizable. No operation knows of HTTP, or of who may call it.
 *
 * Threads: Any thread may run an operation. Every operation may block on the disk and the log. */
#pragma once

#include "gc/pins/pins.h"
#include "keys/records/object_record.h"
#include "raft/transact.h"
#include "src/base/mem/budget.h"
#include "src/object/change_notice.h"
#include "src/placement/replicas.h"

struct objects {
    struct cluster *cluster;
    struct replicas *replicas;
    struct pins *pins;
    struct budget *budget;
    uint64_t (*wall_ms)(void);
    change_notice_fn *project; /* Runs the synchronous projectors. */
    struct vault *vault;       /* The master keys. NULL if this node has none. */
    const struct actor *actor; /* Whom the audit trail names: see audited.h. NULL for no entries. */
};

struct object_name {
    struct slice bucket;
    struct slice key;
    /* The bucket's generation, or 0 for any. It keeps a caller that was authorized for one bucket
     * from reaching a later bucket of the same name. */
    uint64_t generation;
    const struct version_id *version; /* NULL for the latest. */
};

struct upload_id objects_new_upload_id(void);
/* Returns the time to record for a write, corrected by the other members' clocks. If a node whose
 * clock is behind used that clock alone, a new object could count as expired at once. */
uint64_t objects_date_ms(const struct objects *objects);
/* Returns the time that decides whether a lock has ended or an object has expired. Any clock can be
 * wrong, so this is the earliest of this node's clock, the majority's and the replicated clock. */
uint64_t objects_now_ms(const struct objects *objects);

/* A snapshot for one request, with a pin that keeps the snapshot's chunks from collection until the
 * view is closed. An open view must not move in memory. */
struct read_view {
    const struct objects *objects;
    struct pin pin;
    struct snapshot *snapshot;
};

/* Call read_view_close afterwards, even if this fails. */
MUST_USE bool read_view_open(struct read_view *view, const struct objects *objects,
                             struct error *err);
/* Accepts a view that is zeroed or already closed. */
void read_view_close(struct read_view *view);
#define AUTO_READ_VIEW AUTO(read_view_close) struct read_view
