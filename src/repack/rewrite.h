/* rewrite.h replaces extents: it moves their living stacks into new ones, without the dead chunks,
 * and then deletes their rows. That returns dead space, merges small extents, and saves what it can
 * from an extent that no node has whole.
 *
 * Invariants: An extent's row is deleted only once no stack's row names it. A damaged stack keeps
 * its row, and so its file, for as long as a chunk that could not be saved is alive in it.
 *
 * Threads: One thread at a time may run jobs. Any thread may measure the waste. */
#pragma once

#include "src/repack/job.h"

/* What one row of FAMILY_WASTE and its extent's row say. */
struct waste_view {
    uint64_t size;
    uint64_t dead_bytes;
    bool has_dead;
    uint64_t dead_for_ms;
};

/* Returns whether the extent's dead bytes are reason enough to rewrite it. */
bool rewrite_is_due(struct waste_view view);

enum rewrite_scope {
    REWRITE_DUE,
    REWRITE_ALL_DEAD, /* Every extent that has any dead byte. */
};

/* Rewrites the extents of this node's buckets. */
MUST_USE bool rewrite_wasteful(struct repack_job *job, enum rewrite_scope scope, struct error *err);
/* Rewrites one extent, of any bucket, unless it is gone. A recode never lowers its protection. */
MUST_USE bool rewrite_extent(struct repack_job *job, uint64_t id, bool is_recode,
                             struct error *err);
/* Rewrites the extents that extent_store_request_heal has listed. Sets *has_worked if any was. */
MUST_USE bool rewrite_damaged(struct repack_job *job, bool *has_worked, struct error *err);

/* Estimates the dead bytes in one copy of all extents. */
MUST_USE bool rewrite_measure_waste(struct cluster *cluster, uint64_t *out, struct error *err);
