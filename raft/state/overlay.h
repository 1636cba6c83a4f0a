/* overlay.h holds the changes of the transactions that are being applied, in memory, on top of the
 * stored state. Each transaction sees the changes of those before it, and the applier writes them
 * all as one batch.
 *
 * Invariants: A read that fails ends the process, because a replica must decide on the same data as
 * its peers.
 *
 * Threads: Only the thread that applies entries uses an overlay. */
#pragma once

#include "raft/state/rows.h"

struct overlay;

struct overlay *overlay_new(struct store *store);
void overlay_free(struct overlay *overlay);
/* The arena lasts as long as the overlay. */
struct arena *overlay_arena(struct overlay *overlay);

struct row overlay_get(struct overlay *overlay, struct slice key);
/* Putting an absent row deletes the key. The value is borrowed until the overlay is freed. */
void overlay_put(struct overlay *overlay, struct slice key, struct row row);
/* Deletes the key. If `seen_len` is not 0, it stands in for the size of the stored value, which is
 * then not read. A wrong size only skews the estimate of the garbage. */
void overlay_delete(struct overlay *overlay, struct slice key, size_t seen_len);
/* Both end a transaction: overlay_keep keeps its puts, and overlay_undo reverts them. */
void overlay_keep(struct overlay *overlay);
void overlay_undo(struct overlay *overlay);

/* Records that an outcome depends on a row that makes no sense: see divergence.h. */
void overlay_note_doubt(struct overlay *overlay);
bool overlay_has_doubt(const struct overlay *overlay);

/* Adds the changes to the batch, and updates progress->queue_depth to match. */
void overlay_write(struct overlay *overlay, struct batch *batch, struct progress *progress);

struct row_watcher {
    /* Called for each changed row, in key order. */
    void (*changed)(void *context, struct slice key, struct row row);
    /* Called when the whole state was copied from a peer, so that any row may have changed. */
    void (*replaced)(void *context);
    void *context;
};

void overlay_announce(struct overlay *overlay, struct row_watcher watcher);
