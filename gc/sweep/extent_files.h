/* extent_files.h unlinks the shards that this node no longer needs: those of extents that were
 * replaced or never committed, and those that other drives hold in their place.
 *
 * Invariants: A file goes only if one snapshot shows the fence above its stamp, and shows it
 * unneeded by gc_needs_extent. If it has a row, the shards in its place must also have just been
 * read whole. If not, stray_extent.h looks into it first. The list of files to look at is bounded,
 * and is kept only in memory. The orphan scan finds what it misses.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "gc/pass/collector.h"

/* A zeroed struct is ready for use. */
struct extent_files {
    GMutex lock;
    GArray *suspects;
    struct error damage; /* Why a file is kept, or zeroed. The lock guards it and `suspects`. */
    atomic_bool needs_full_scan;
    GArray *deferred; /* Those that could not be judged, until `retry_at_ms`. */
    uint64_t retry_at_ms;
    uint64_t scanned_changes; /* The drives' changes and the roster's version at the last scan. */
    /* The lowest stamp of an unneeded file that the fence has yet to pass, inverted. */
    _Atomic uint64_t inverted_waiting_ts;
};

void extent_files_release(struct extent_files *files);
/* Notes that the extent's row has changed, or may never come. Never blocks on the disk. */
void extent_files_note(struct extent_files *files, uint64_t id);
/* Returns the lowest stamp that waited for the fence at the last unlinking, or UINT64_MAX. */
uint64_t extent_files_oldest_waiting(const struct extent_files *files);
/* Fails with ERR_CORRUPT from when damage has kept a file, until a full scan finds no such file. */
MUST_USE bool extent_files_require_no_damage(struct extent_files *files, struct error *err);
/* A file that damage keeps is no failure here, since it must not hold up the caller's other work.
 * One thread at a time may call this. */
MUST_USE bool extent_files_unlink(struct extent_files *files, struct collector *collector,
                                  struct error *err);
