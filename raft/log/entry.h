/* entry.h: a Raft entry: one timestamp and a batch of transactions. */
#pragma once

#include "keys/schema/value.h"

/* Names a transaction, so that its origin knows it when it is applied. */
struct txn_id {
    uint64_t origin; /* Random for each run of each node; 0 if nobody waits for it. */
    uint64_t sequence;
};

GString *entry_begin(uint64_t commit_ts);
/* What this appends does not depend on what is before it, so the leader can join batches. */
void entry_add(GString *entry, struct txn_id id, struct slice txn);

struct cursor entry_open(struct slice entry, uint64_t *commit_ts);
/* False at the end, or with the cursor failed. */
bool entry_next(struct cursor *cursor, struct txn_id *id, struct slice *txn);
