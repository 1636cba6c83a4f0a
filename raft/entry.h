/* entry.h: a Raft entry: one timestamp and a batch of transactions.
 * Invariants: Its length is a multiple of 8, as libraft demands. */
#pragma once

#include "keys/value.h"

/* Names a transaction, so that its origin knows it when it is applied. */
struct txn_id {
    uint64_t origin; /* Random for each run of each node. */
    uint64_t sequence;
};

struct entry_header {
    uint64_t term;
    uint64_t commit_ts;
};

GString *entry_begin(struct entry_header header);
void entry_add(GString *entry, struct txn_id id, struct slice txn);
void entry_end(GString *entry);

struct cursor entry_open(struct slice entry, struct entry_header *header);
/* False at the end, or with the cursor failed. */
bool entry_next(struct cursor *cursor, struct txn_id *id, struct slice *txn);
