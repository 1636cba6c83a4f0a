/* repacked.h returns the space that repack has made surplus on this node: the copies in packs of
 * chunks that now lie in extents, and the files of extents that were replaced or never committed.
 * Both wait for the fence, so it also raises the fence once they have settled.
 *
 * Threads: Any thread may call these functions. Concurrent runs take turns. */
#pragma once

#include "gc/sweep/extent_files.h"
#include "gc/sweep/pack_copies.h"

/* A zeroed struct is ready for use. */
struct repacked {
    GMutex run_lock;
    struct pack_copies pack_copies;
    struct extent_files extent_files;
    /* The lists lack nothing. A crash or a failure loses entries, which only a full scan finds. */
    atomic_bool has_whole_lists;
};

/* Drops what is due. `settle_ms` is how far behind the clock it leaves the fence, which is the time
 * that an upload has from its anchor to its commit before it must anchor again. */
MUST_USE bool repacked_drop(struct repacked *repacked, struct collector *collector,
                            uint64_t settle_ms, struct error *err);
