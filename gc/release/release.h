/* release.h: how a transaction lets go of what it makes unreachable.
 * Invariants: A reference is removed only by the transaction that deletes its chunkref row and
 *             checks that row's versionstamp, so two releasers cannot both remove it. */
#pragma once

#include "keys/records/reference_record.h"
#include "raft/transact.h"

/* Deletes a chunkref row and removes its references. */
void release_run(struct txn *txn, struct slice key, uint64_t versionstamp, const struct run *run);
/* Leaves the scope to the releaser. */
void release_later(struct decision *decision, struct slice scope, enum marker_state state);
/* Releases a finished attempt of `size` bytes: on the spot if it is small, and else later. */
void release_attempt(struct decision *decision, struct slice attempt_scope, uint64_t size);
