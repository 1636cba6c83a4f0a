/* salvage.h saves the chunks of a stack that no node has whole, by moving them into new stacks. A
 * chunk may come from an intact layer of any copy, or from a pack if it has been uploaded again. In
 * place of its damaged layer it then lets the layers below be decoded, so uploading the newest
 * version again brings back the older ones.
 *
 * Invariants: A chunk is moved only once its bytes match its SHA-256. One that cannot be saved
 * keeps naming the damaged stack.
 *
 * Threads: One thread at a time may run jobs. */
#pragma once

#include "src/repack/extent_draft.h"
#include "src/repack/job.h"

/* Which chunks are alive in the stacks of one extent, by their count records. It is filled when a
 * stack is met whose header no node has, and that takes a scan of all the counts. The caller sets
 * the first field, and zeroes the rest. */
struct salvage_census {
    const GArray *stacks; /* Of struct stack_row. */
    GHashTable *shas;     /* For each stack's id, an array of struct sha256. */
    bool has_unreadable;  /* Some count record may name any of them. */
};

void salvage_census_release(struct salvage_census *census);

MUST_USE bool salvage_stack(struct repack_job *job, struct extent_draft *draft,
                            const struct old_stack *old, struct salvage_census *census,
                            struct error *err);
