/* merge.h replaces a store's contents with a sorted stream of rows, in place, writing only what
 * differs. A node that lags uses it to take over the leader's metadata.
 *
 * Invariants: Until the merge has finished, snapshots show the old rows. A crash leaves a mixture
 * of old and new rows, which running the same merge again repairs. Rows under STORE_LOCAL_PREFIX
 * are kept.
 *
 * Threads: Only one thread at a time may use a merge, and nothing else may write to the store
 * meanwhile. */
#pragma once

#include "src/store/store.h"

struct merge;

struct merge *merge_begin(struct store *store);
/* Rows must come in ascending order of key. */
void merge_row(struct merge *merge, struct slice key, struct slice value);
/* Deletes the remaining old rows, syncs the store and unfreezes it. */
MUST_USE bool merge_finish(struct merge *merge, struct error *err);
/* If the merge has not finished, the store stays frozen: see store_freeze. */
void merge_free(struct merge *merge);
typedef struct merge merge_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(merge_t, merge_free)
