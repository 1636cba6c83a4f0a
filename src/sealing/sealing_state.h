/* sealing_state.h defines the two rows that say how far the sealing in the background has got.
 *
 * Invariants: Decoded slices borrow from the arena.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "raft/transact.h"

struct seal_counts {
    /* Rows that were sealed in the background. Each has left its former value in files. */
    uint64_t sealed;
    /* What `sealed` was when nothing was last left to do. Each node purges its files up to this. */
    uint64_t settled;
};

MUST_USE bool seal_counts_find(struct snapshot *snapshot, struct seal_counts *out,
                               struct error *err);
void seal_counts_add_row(struct decision *decision);
void seal_counts_settle(struct decision *decision, uint64_t sealed);

/* These numbers are stored. */
enum etag_stage {
    ETAGS_OF_UPLOADS = 0,
    ETAGS_OF_MANIFESTS = 1,
    ETAGS_OF_VERSIONS = 2,
    ETAGS_DONE = 3,
};

/* Zeroed, it is the start of a pass. */
struct etag_progress {
    enum etag_stage stage;
    struct slice bookmark; /* The key at which the stage goes on, or empty. */
    bool has_found;        /* This pass has sealed something. */
    uint64_t versionstamp;
};

MUST_USE bool etag_progress_find(struct snapshot *snapshot, struct arena *arena,
                                 struct etag_progress *out, struct error *err);
/* Writes nothing if the row no longer has progress->versionstamp. */
MUST_USE bool etag_progress_write(struct decision *decision, const struct etag_progress *progress,
                                  struct error *err);
