/* unindexed_records.h: finds records that an object needs and that the index has left out, before
 * the cleaner takes them for dead. A pack has such strays if it was damaged when the index was
 * built from it, and has since been replaced with a good copy. Invariants: It only adds rows. It
 * runs once after a start, on the packs that have changed since it last ran, which the date of the
 * file index/SEARCHED tells. Threads:    Any. Callers take turns. */
#pragma once

#include "raft/cluster.h"
#include "src/pack/chunk_store.h"

/* The caller sets the first two fields. */
struct unindexed_records {
    struct cluster *cluster;
    struct chunk_store *chunk_store;
    GMutex lock;
    bool is_done;
};

/* Nothing may be cleaned unless it has succeeded, and *stop is still clear. */
MUST_USE bool unindexed_records_adopt(struct unindexed_records *unindexed_records,
                                      const atomic_bool *stop, struct error *err);
