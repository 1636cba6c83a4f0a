/* offline_repack.h gives repack's jobs what they need to run in a command, without a node: a
 * cluster of one that has no log, over a chunk store and a folder of extents. A backup works on
 * rows that it throws away afterwards, and a restore on those of the new store.
 *
 * Invariants: An extent is synced and read back before a row names it. The rows are durable only
 * once it is closed.
 *
 * Threads: The struct belongs to one thread. */
#pragma once

#include "src/repack/job.h"

/* A zeroed struct is closed. It must not move while it is open. */
struct offline_repack {
    struct peers *peers;
    struct drive_set *own_drives;
    struct roster *roster;
    struct disk_reserve reserve;
    struct replicas replicas;
    struct repack_job job;
};

struct offline_repack_settings {
    const char *folder; /* Holds meta/, which has a progress row and no roster. */
    const char *extent_folder;
    uint64_t node_id;                /* The holder of the extents. */
    struct chunk_store *chunk_store; /* It must outlive the repack. */
    struct drive_set *drives; /* NULL, or an open set whose drives take the folder's place. */
    size_t parity;            /* For those. */
};

/* Call offline_repack_close afterwards, even if this fails. */
MUST_USE bool offline_repack_open(struct offline_repack *repack,
                                  const struct offline_repack_settings *settings,
                                  struct error *err);
void offline_repack_close(struct offline_repack *repack);

const char *offline_repack_folder(const struct offline_repack *repack);
struct snapshot *offline_repack_rows(const struct offline_repack *repack);
/* Does nothing for a transaction that is empty. */
MUST_USE bool offline_repack_commit(const struct offline_repack *repack, const struct txn *txn,
                                    struct error *err);
/* Returns whether the chunk's count record can be read, and names a stack. */
bool offline_repack_has_stacked(const struct offline_repack *repack, const struct sha256 *sha);
