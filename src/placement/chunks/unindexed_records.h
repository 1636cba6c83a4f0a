/* unindexed_records.h finds records that an object needs but that the index has left out, and
 * enters them before the cleaner takes them for dead. A pack has such records if it was damaged
 * when the index was built from it, and has since been replaced with a good copy. Only
 * the built-in drive's packs are searched: replay.h reads a file that turns up on any other.
 *
 * Invariants: The search only adds rows. It runs once after a start, on the packs that have changed
 * since the last search. The modification time of the file index/SEARCHED records when that was.
 *
 * Threads: Any thread may call unindexed_records_adopt. Concurrent callers take turns. */
#pragma once

#include "raft/cluster.h"
#include "src/pack/chunk_store.h"

struct unindexed_records {
    struct cluster *cluster;
    struct chunk_store *chunk_store;
};

/* The cleaner may run only if this call has succeeded and *stop is still clear. */
MUST_USE bool unindexed_records_adopt(struct unindexed_records *unindexed, const atomic_bool *stop,
                                      struct error *err);
