/* applier.h: the thread that applies committed entries, which keeps LevelDB off the Raft loop.
 * Invariants: A transaction's changes are visible before its outcome is told.
 *             Its batches are not synced: the Raft log holds them until applier_sync.
 * Threads:    Any. */
#pragma once

#include "raft/overlay.h"
#include "raft/proposals.h"

struct applier;

struct applier *applier_start(struct store *store, struct progress progress,
                              struct proposals *proposals);
/* Applies what is queued first. Accepts NULL. */
void applier_stop(struct applier *applier);

/* Copies the entry. One that the state already holds is skipped. */
void applier_push(struct applier *applier, uint64_t index, struct slice entry);
/* Blocks until the state holds the entry at `index` and would after a power cut. */
void applier_sync(struct applier *applier, uint64_t index);
/* The watcher runs on the apply thread and must not block. A zeroed one ends the watching. */
void applier_watch(struct applier *applier, struct row_watcher watcher);

struct progress applier_progress(struct applier *applier);
/* The last commit's timestamp, plus the time that has passed here since it was applied. */
uint64_t applier_now(struct applier *applier);
