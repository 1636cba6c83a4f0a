/* version_walk.h: every version of a bucket's objects, by key, and for each key the newest first.
 * Invariants: It is from one snapshot. Skipping a prefix costs two seeks, whatever that holds. */
#pragma once

#include "src/object/read/listing.h"

struct version_walk;

/* Goes by the query's prefix, delimiter and `after`. With `after_version` it starts with the
 * older versions of the key `after`. The arguments must outlive it. */
MUST_USE bool version_walk_open(struct snapshot *snapshot, const struct bucket *bucket,
                                const struct list_query *query,
                                const struct version_id *after_version, struct version_walk **out,
                                struct error *err);
void version_walk_close(struct version_walk *walk);
typedef struct version_walk version_walk_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(version_walk_t, version_walk_close)

/* It lasts until the next call on the walk. */
struct walked_version {
    struct slice key; /* Absent at the end. */
    bool is_latest;
    struct manifest manifest;
};

MUST_USE bool version_walk_next(struct version_walk *walk, struct walked_version *out,
                                struct error *err);
/* Goes on after the last key that starts with this. */
void version_walk_skip(struct version_walk *walk, struct slice prefix);
