/* merged_writes.h buffers the intents (the sets and deletes) that an asynchronous projector
 * declares for many changes, and merges them so that one transaction writes each row once.
 *
 * Threads: One thread at a time may use a buffer. */
#pragma once

#include "keys/records/folder_record.h"
#include "keys/txn/txn.h"

/* A zeroed struct is empty. */
struct merged_writes {
    GTree *rows;
    size_t bytes;
};

void merged_writes_release(struct merged_writes *writes);
#define AUTO_MERGED_WRITES AUTO(merged_writes_release) struct merged_writes

/* `intents` may hold only sets and deletes. The last one for each key wins. */
void merged_writes_merge(struct merged_writes *writes, const struct txn *intents);
/* Returns false if there is no intent for the key. *value is absent for a delete, and is valid
 * until the next merge. */
bool merged_writes_get(const struct merged_writes *writes, struct slice key, struct slice *value);
bool merged_writes_touches(const struct merged_writes *writes, struct key_range range);
void merged_writes_write(const struct merged_writes *writes, struct txn *txn);
