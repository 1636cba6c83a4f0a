/* extent_store.h holds what a node keeps in memory about extents: the cache of decoded layers,
 * those in which damage was met, the files that were written lately, and the extents that repack
 * should try to heal. It knows nothing of rows: its callers decide which files are needed.
 *
 * Invariants: Every list is bounded, and is only a hint: the scrub, repair and the orphan scan find
 * again what it misses.
 *
 * Threads: Any thread may use an open store. */
#pragma once

#include "src/drive/drive_set.h"
#include "src/extent/layer_cache.h"
#include "src/extent/place_hints.h"

struct extent_store {
    struct drive_set *drives;
    struct layer_cache cache;
    struct place_hints hints;
    /* Repair holds this from its last look at a row until it has written the shard. Whoever must
     * see every file of the extents that are gone takes it once first. */
    GMutex healing_lock;
    /* These count from the start of the process. */
    counter_t damaged_shards;
    counter_t corrupt_reads;
    GMutex lists_lock;
    GHashTable *suspects;
    GArray *heal_requests;
    GArray *written;
};

/* Counts the files, and removes what a crash has left half written. Borrows the drives. */
MUST_USE bool extent_store_open(struct drive_set *drives, struct extent_store **out,
                                struct error *err);
/* Accepts NULL. */
void extent_store_close(struct extent_store *store);

/* The shards on the drives that can be read. */
uint64_t extent_store_files(const struct extent_store *store);
uint64_t extent_store_bytes(const struct extent_store *store);

/* An extent is a suspect from when damage is met in it until its row says so, or its shards are
 * found intact. The first returns whether it was none yet. */
bool extent_store_suspect(struct extent_store *store, uint64_t extent);
bool extent_store_is_suspect(struct extent_store *store, uint64_t extent);
void extent_store_acquit(struct extent_store *store, uint64_t extent);

/* Notes that the extent cannot be made whole from its shards, so that repack saves what it can. */
void extent_store_request_heal(struct extent_store *store, uint64_t id);
/* Returns the requested ids as uint64_t, and empties the list. */
GArray *extent_store_take_heal_requests(struct extent_store *store);

/* Notes that a shard of the extent was written here, whose commit may yet fail. */
void extent_store_note_written(struct extent_store *store, uint64_t id, uint64_t written_at_ts);
/* Removes from that list the entries with a stamp up to `until_ts`, and returns their ids. */
GArray *extent_store_take_written(struct extent_store *store, uint64_t until_ts);
