/* overlay.h: the changes of the transactions being applied, over the stored state.
 * Invariants: A read that fails ends the process: a replica must not decide on other data than
 *             its peers.
 * Threads:    The apply thread. */
#pragma once

#include "raft/state/rows.h"

struct overlay;

struct overlay *overlay_new(struct store *store);
void overlay_free(struct overlay *overlay);
/* Lasts as long as the overlay. */
struct arena *overlay_arena(struct overlay *overlay);

struct row overlay_get(struct overlay *overlay, struct slice key);
/* An absent row deletes. The value is borrowed until the overlay is freed. */
void overlay_put(struct overlay *overlay, struct slice key, struct row row);
/* Each ends a transaction: its puts stay, or are undone. */
void overlay_keep(struct overlay *overlay);
void overlay_undo(struct overlay *overlay);

/* Notes that an outcome rests on a row that makes no sense, as doubt.h says. */
void overlay_note_doubt(struct overlay *overlay);
bool overlay_has_doubt(const struct overlay *overlay);

/* Adds the changes to the batch, and keeps the queue's depth exact. */
void overlay_write(struct overlay *overlay, struct batch *batch, struct progress *progress);

struct row_watcher {
    /* Hears of each changed row, in key order. */
    void (*changed)(void *context, struct slice key, struct row row);
    /* The whole state was copied from a peer, so any row may have changed. */
    void (*replaced)(void *context);
    void *context;
};

void overlay_announce(struct overlay *overlay, struct row_watcher watcher);
