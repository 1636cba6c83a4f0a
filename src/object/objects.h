/* objects.h: what the operations on buckets, objects and uploads share.
 * Invariants: Every operation is linearizable. None knows of HTTP, or of who may call it.
 * Threads:    Any. Every operation may block on the disk and the log. */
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
    struct slice master_key;   /* Or absent. */
};

struct object_name {
    struct slice bucket;
    struct slice key;
    /* The bucket's, or 0 for any. A caller that was let into one must not reach its successor. */
    uint64_t generation;
    const struct version_id *version; /* NULL for the latest. */
};

struct upload_id objects_new_upload_id(void);
/* The date of a write. By one node's clock that is behind, it would be born expired. */
uint64_t objects_date_ms(const struct objects *objects);
/* The time by which locks end and objects expire. Any clock can be wrong, so it is the earliest of
 * this node's, the majority's and the replicated one. */
uint64_t objects_now_ms(const struct objects *objects);

/* The state at one moment of a request. Its chunks stay until it is closed. It must not move. */
struct view {
    const struct objects *objects;
    struct pin pin;
    struct snapshot *snapshot;
};

/* After a failure too, end with view_close. */
MUST_USE bool view_open(struct view *view, const struct objects *objects, struct error *err);
/* Accepts a zeroed or closed one. */
void view_close(struct view *view);
#define AUTO_VIEW AUTO(view_close) struct view
