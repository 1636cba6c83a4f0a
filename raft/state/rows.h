/* rows.h: reads replicated rows, with their versionstamps, from a snapshot of the state. */
#pragma once

#include "keys/txn/txn.h"
#include "src/store/store.h"

MUST_USE bool row_get(struct snapshot *snapshot, struct slice key, struct arena *arena,
                      struct row *out, struct error *err);
/* As scan_next. */
bool row_next(struct scan *scan, struct slice *key, struct row *out);
/* Covers the keys of a family that start with `scope`. */
struct scan *rows_scan(struct snapshot *snapshot, struct arena *arena, enum family family,
                       struct slice scope);
MUST_USE bool rows_read_fence(struct snapshot *snapshot, uint64_t *fence_ts, struct error *err);

/* How far the state has got. It is written with every batch, under this key. */
#define PROGRESS_KEY SLICE("!raft|progress")

struct progress {
    uint64_t index;
    uint64_t commit_ts;
    uint64_t queue_depth;
};

struct slice progress_encode(struct arena *arena, const struct progress *progress);
MUST_USE bool progress_read(struct snapshot *snapshot, struct progress *out, struct error *err);
