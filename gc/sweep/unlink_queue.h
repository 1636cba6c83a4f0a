/* unlink_queue.h is the local phase of a sweep. It lists the chunks whose count records have been
 * deleted, and unlinks them from this node's disk. A chunk is added when a node applies the
 * reclaim, not when the sweeper commits it, so every node unlinks its own copies.
 *
 * Invariants: The list is bounded, and is kept only in memory. The orphan scan finds the chunks
 * that a crash drops from it.
 *
 * Threads: Any thread may call these functions. Concurrent drains take turns. */
#pragma once

#include "gc/pass/collector.h"

/* A zeroed struct is ready for use. */
struct unlink_queue {
    GMutex list_lock;
    GArray *shas;
    /* Some reclaims are not on the list, so the next drain must check every chunk in the index. */
    atomic_bool needs_full_scan;
    GMutex drain_lock;
};

/* Call this too for a chunk whose count record names a stack, so that its pack is noted. Never
 * blocks on the disk. */
void unlink_queue_add(struct unlink_queue *queue, const struct sha256 *sha);
/* On success, every chunk added before the call has been passed to collector_unlink. */
MUST_USE bool unlink_queue_drain(struct unlink_queue *queue, struct collector *collector,
                                 struct error *err);
void unlink_queue_release(struct unlink_queue *queue);
/* Returns whether the list is at least half full. An overflow would cost a scan of the whole
 * index. */
bool unlink_queue_is_long(struct unlink_queue *queue);
