/* release.h lets a transaction release the data that it makes unreachable. The transaction either
 * removes the chunk references itself, or leaves a marker for the releaser. Deletes, overwrites and
 * aborted uploads use it.
 *
 * Invariants: A reference is removed only by the transaction that deletes its chunkref row and
 * checks that row's versionstamp, so two transactions cannot both remove it.
 *
 * Threads: These functions only add to the caller's transaction, so any thread may call them. */
#pragma once

#include "keys/records/reference_record.h"
#include "raft/transact.h"

/* Deletes a chunkref row and removes its references. */
void release_run(struct txn *txn, struct slice key, uint64_t versionstamp, const struct run *run);
/* Writes a marker that tells the releaser to clear the scope. */
void release_later(struct decision *decision, struct slice scope, enum marker_state state);
/* Releases a finished attempt of `size` bytes. A small attempt is released in this transaction, and
 * a large one is left to the releaser. */
void release_attempt(struct decision *decision, struct slice attempt_scope, uint64_t size);
