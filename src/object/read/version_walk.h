/* version_walk.h iterates over every version of a bucket's objects, in order of key and, within a
 * key, from the newest to the oldest. ListObjectVersions and lifecycle rules use it.
 *
 * Invariants: A walk reads one snapshot. Skipping a prefix costs two seeks, however many keys it
 * covers.
 *
 * Threads: One thread at a time may use a walk. */
#pragma once

#include "src/object/read/listing.h"

struct version_walk;

/* Uses the query's prefix, delimiter and `after`. If `after_version` is set, the walk starts with
 * the versions of the key `after` that are older than it. The arguments must outlive the walk. */
MUST_USE bool version_walk_open(struct snapshot *snapshot, const struct bucket *bucket,
                                const struct list_query *query,
                                const struct version_id *after_version, struct version_walk **out,
                                struct error *err);
void version_walk_close(struct version_walk *walk);
typedef struct version_walk version_walk_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(version_walk_t, version_walk_close)

/* Valid until the next call on the walk. */
struct walked_version {
    struct slice key; /* Absent at the end. */
    bool is_latest;
    struct manifest manifest;
};

MUST_USE bool version_walk_next(struct version_walk *walk, struct walked_version *out,
                                struct error *err);
/* Makes the walk continue after the last key that starts with `prefix`. */
void version_walk_skip(struct version_walk *walk, struct slice prefix);
