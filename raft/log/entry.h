/* entry.h encodes and decodes a Raft log entry, which holds one timestamp and a batch of
 * transactions. The leader builds entries, and every node's applier reads them.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/value.h"

/* Identifies a transaction, so that the node which proposed it recognises it when it is applied. */
struct txn_id {
    uint64_t origin; /* Random for each run of each node; 0 if nobody waits for it. */
    uint64_t sequence;
};

GString *entry_begin(uint64_t commit_ts);
/* Appends a transaction. Its encoding does not depend on what precedes it, so the leader can
 * concatenate batches. */
void entry_add(GString *entry, struct txn_id id, struct slice txn);

struct cursor entry_open(struct slice entry, uint64_t *commit_ts);
/* Returns false at the end of the entry. If the entry is malformed, the cursor has also failed. */
bool entry_next(struct cursor *cursor, struct txn_id *id, struct slice *txn);
