/* extent_store.h holds what a node keeps about the extents on its disk: their folder, the marks of
 * damage, the cache of decoded layers, the files that were written lately, and the extents that
 * repack should try to heal. It knows nothing of rows: its callers decide which files are needed.
 *
 * Threads: Any thread may use an open store. */
#pragma once

#include "src/base/metrics.h"
#include "src/extent/chunk_search.h"
#include "src/extent/layer_cache.h"
#include "src/store/store.h"

struct extent_store {
    char *folder;
    struct store *marks; /* The local index, which stack_damage.h adds rows to. */
    struct layer_cache cache;
    struct chunk_search search;
    GMutex files_lock; /* A stamp is raised, and judged for an unlink, only under this lock. */
    counter_t files;
    counter_t file_bytes;
    /* These count from the start of the process. */
    counter_t damaged_stacks;
    counter_t corrupt_reads;
    GMutex lists_lock;
    GArray *heal_requests;
    GArray *written;
};

/* The extents lie beside the packs, in `folder`/packs. Removes what a crash has left half written.
 */
MUST_USE bool extent_store_open(const char *folder, struct store *marks, struct extent_store **out,
                                struct error *err);
/* The same for extents that lie in `folder` itself. */
MUST_USE bool extent_store_open_in(const char *folder, struct store *marks,
                                   struct extent_store **out, struct error *err);
/* Accepts NULL. */
void extent_store_close(struct extent_store *store);

/* Notes that no node has an intact copy of the extent, so that repack saves what it can. The list
 * is bounded and kept only in memory: repair and the orphan scan ask again. */
void extent_store_request_heal(struct extent_store *store, uint64_t id);
/* Returns the requested ids as uint64_t, and empties the list. */
GArray *extent_store_take_heal_requests(struct extent_store *store);

/* Notes a new file, whose commit may yet fail. This list too is bounded and kept only in memory. */
void extent_store_note_written(struct extent_store *store, uint64_t id, uint64_t written_at_ts);
/* Removes from that list the files with a stamp up to `until_ts`, and returns their ids. */
GArray *extent_store_take_written(struct extent_store *store, uint64_t until_ts);
