/* merged_writes.h: the intents of many changes, merged so that each row is written once. */
#pragma once

#include "keys/records/folder_record.h"
#include "keys/txn/txn.h"

/* Zeroed, it is empty. */
struct bundle {
    GTree *rows;
    size_t bytes;
};

void bundle_release(struct bundle *bundle);
#define AUTO_BUNDLE AUTO(bundle_release) struct bundle

/* The intents are sets and deletes. The last for each key wins. */
void bundle_merge(struct bundle *bundle, const struct txn *intents);
/* False if it has no intent for the key. *value is absent for a delete, and lasts until a merge. */
bool bundle_get(const struct bundle *bundle, struct slice key, struct slice *value);
bool bundle_touches(const struct bundle *bundle, struct key_range range);
void bundle_write(const struct bundle *bundle, struct txn *txn);
