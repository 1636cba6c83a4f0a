/* rows.h reads replicated rows, with their versionstamps, from a snapshot of the state. It also
 * encodes the record of how much of the log the state has applied.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/extent_record.h"
#include "keys/records/reference_record.h"
#include "keys/txn/txn.h"
#include "src/store/store.h"

MUST_USE bool row_get(struct snapshot *snapshot, struct slice key, struct arena *arena,
                      struct row *out, struct error *err);
/* Like scan_next, but decodes the row. */
bool row_next(struct scan *scan, struct slice *key, struct row *out);
/* Opens a scan of the keys of a family that start with `scope`. */
struct scan *rows_scan(struct snapshot *snapshot, struct arena *arena, enum family family,
                       struct slice scope);
/* An absent record reads as zeros. `is_present` may be NULL. */
MUST_USE bool rows_read_count(struct snapshot *snapshot, const struct sha256 *sha,
                              struct count_record *out, bool *is_present, struct error *err);
/* Both fail with ERR_CORRUPT if there is no such row. The extent borrows from the arena. */
MUST_USE bool rows_read_stack(struct snapshot *snapshot, uint64_t id, struct stack_record *out,
                              struct error *err);
MUST_USE bool rows_read_extent(struct snapshot *snapshot, uint64_t id, struct arena *arena,
                               struct extent_record *out, struct error *err);
MUST_USE bool rows_read_fence(struct snapshot *snapshot, uint64_t *fence_ts, struct error *err);

/* The key of the struct progress, which the applier writes with every batch. */
#define PROGRESS_KEY SLICE("!raft|progress")

struct progress {
    /* The last applied entry, and the replicated clock as of that entry. */
    uint64_t index;
    uint64_t commit_ts;
    /* How many chunks are queued for a sweep. */
    uint64_t queue_depth;
};

struct slice progress_encode(struct arena *arena, const struct progress *progress);
MUST_USE bool progress_read(struct snapshot *snapshot, struct progress *out, struct error *err);
