/* applier.h: applies committed entries to the state, and says how far that has got.
 * Invariants: A transaction's changes are visible before its outcome is told.
 *             Its batches are not synced: the Raft log holds them until applier_sync.
 * Threads:    One thread applies. Any may ask, wait or sync. */
#pragma once

#include "raft/state/overlay.h"
#include "raft/state/proposals.h"

struct applier;

/* The watchers run on the apply thread, in this order, and must not wait for other nodes. */
enum watcher_place {
    WATCHER_ROSTER,
    WATCHER_COLLECTOR,
    WATCHER_WAITERS,
    WATCHER_PLACES
};

struct applier *applier_new(struct store *store, struct proposals *proposals,
                            struct progress progress);
/* Accepts NULL. */
void applier_free(struct applier *applier);
/* A zeroed watcher ends the watching. */
void applier_watch(struct applier *applier, enum watcher_place place, struct row_watcher watcher);

struct committed {
    uint64_t term;
    GBytes *bytes; /* NULL for an entry that is Raft's own. */
};

/* The entries that follow the progress, as one batch. */
void applier_apply(struct applier *applier, const struct committed *entries, size_t count);
/* The same, but only those before the first whose outcome is in doubt. Returns how many. */
size_t applier_apply_certain(struct applier *applier, const struct committed *entries,
                             size_t count);
/* Call after the store was given a peer's state. */
void applier_note_replaced(struct applier *applier);
/* Returns an index up to which the state would survive a power cut. */
uint64_t applier_sync(struct applier *applier);

struct progress applier_progress(struct applier *applier);
/* False if the entry is still not applied at the deadline. */
MUST_USE bool applier_wait(struct applier *applier, uint64_t index, gint64 deadline_us);
/* Makes every wait give up, now and later. */
void applier_interrupt(struct applier *applier);
/* The last commit's timestamp, plus the time that has passed here since it was applied. */
uint64_t applier_now(struct applier *applier);
