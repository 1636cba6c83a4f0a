/* merged_writes.h: the intents of many changes, merged so that each row is written once. */
#pragma once

#include "keys/records/folder_record.h"
#include "keys/txn/txn.h"

/* Zeroed, it is empty. */
struct merged_writes {
    GTree *rows;
    size_t bytes;
};

void merged_writes_release(struct merged_writes *merged_writes);
#define AUTO_MERGED_WRITES AUTO(merged_writes_release) struct merged_writes

/* The intents are sets and deletes. The last for each key wins. */
void merged_writes_merge(struct merged_writes *merged_writes, const struct txn *intents);
/* False if it has no intent for the key. *value is absent for a delete, and lasts until a merge. */
bool merged_writes_get(const struct merged_writes *merged_writes, struct slice key,
                       struct slice *value);
bool merged_writes_touches(const struct merged_writes *merged_writes, struct key_range range);
void merged_writes_write(const struct merged_writes *merged_writes, struct txn *txn);
