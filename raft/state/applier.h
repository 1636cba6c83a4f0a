/* applier.h applies committed Raft entries to the state, which is this node's copy of the
 * replicated metadata. It reports how far it has got, and tells watchers which rows have changed.
 *
 * Invariants: A transaction's changes are visible before its proposer learns the outcome. Writes to
 * the store are not synced until applier_sync; until then the Raft log makes them durable.
 *
 * Threads: One thread applies entries. Any thread may read the progress, wait or sync. */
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
    GBytes *bytes; /* NULL for an entry of Raft's own, such as a change of the group. */
};

/* Applies the entries as one batch. The first must directly follow the last applied entry. */
void applier_apply(struct applier *applier, const struct committed *entries, size_t count);
/* Like applier_apply, but stops before the first entry whose outcome is in doubt (see
 * divergence.h). Returns how many entries it applied. */
size_t applier_apply_certain(struct applier *applier, const struct committed *entries,
                             size_t count);
/* Applies a transaction that is in no log, as if it were part of the last applied entry. It must
 * change no count of references, and add no entry to a feed. */
struct outcome applier_apply_unlogged(struct applier *applier, struct slice txn);
/* Call after the store was given a peer's state. */
void applier_note_replaced(struct applier *applier);
/* Syncs the store, and returns an index up to which the state would survive a power cut. */
uint64_t applier_sync(struct applier *applier);

struct progress applier_progress(struct applier *applier);
/* False if the entry is still not applied at the deadline. */
MUST_USE bool applier_wait(struct applier *applier, uint64_t index, gint64 deadline_us);
/* Makes every wait give up, now and later. */
void applier_interrupt(struct applier *applier);
/* The last commit's timestamp, plus the time that has passed here since it was applied. */
uint64_t applier_now(struct applier *applier);
