/* workshop.h gives repack's jobs what they need to run in a command, without a node: a cluster of
 * one that has no log, over a chunk store and a folder of extents. A backup works on rows that it
 * throws away afterwards, and a restore on those of the new store.
 *
 * Invariants: An extent is synced and read back before a row names it. The rows are durable only
 * once the workshop is closed.
 *
 * Threads: A workshop belongs to one thread. */
#pragma once

#include "src/repack/job.h"

/* A zeroed workshop is closed. It must not move while it is open. */
struct workshop {
    struct peers *peers;
    struct disk_reserve reserve;
    struct replicas replicas;
    struct repack_job job;
};

struct workshop_settings {
    const char *folder; /* Holds meta/, which has a progress row and no roster. */
    const char *extent_folder;
    uint64_t node_id;                /* The holder of the extents. */
    struct chunk_store *chunk_store; /* It must outlive the workshop. */
    struct store *marks;             /* As in struct extent_store. */
};

/* Call workshop_close afterwards, even if this fails. */
MUST_USE bool workshop_open(struct workshop *workshop, const struct workshop_settings *settings,
                            struct error *err);
void workshop_close(struct workshop *workshop);

struct snapshot *workshop_rows(const struct workshop *workshop);
/* Does nothing for a transaction that is empty. */
MUST_USE bool workshop_commit(const struct workshop *workshop, const struct txn *txn,
                              struct error *err);
/* Returns whether the chunk's count record can be read, and names a stack. */
bool workshop_has_stacked(const struct workshop *workshop, const struct sha256 *sha);
