/* chunk_homes.h keeps repack's rows in step with the count records while a transaction is applied:
 * the sketch rows that lead to a chunk, and the counts of what is dead in stacks and extents.
 *
 * Invariants: A chunk that has left a stack is dead there for good, because only a new stack's
 * commit can name it again.
 *
 * Threads: Only the thread that applies entries calls these functions. */
#pragma once

#include "keys/txn/txn.h"
#include "raft/state/overlay.h"

/* Applies an OP_PLACE. `commit` supplies the versionstamp and the timestamp. */
enum verdict chunk_homes_place(struct overlay *overlay, const struct op *op, struct outcome commit);
/* Call this before a reclaim deletes the chunk's count record. */
void chunk_homes_leave(struct overlay *overlay, const struct sha256 *sha, struct outcome commit);
