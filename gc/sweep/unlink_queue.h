/* unlink_queue.h: the local phase of a sweep. It is fed by applying reclaims, not by committing
 * them, so it runs on every holder.
 * Invariants: The list is bounded. What a crash loses of it, the orphan scan finds.
 * Threads:    Any. */
#pragma once

#include "gc/pass/collector.h"

/* Zeroed, it is ready. */
struct unlink_queue {
    GMutex list_lock;
    GArray *shas;
    atomic_bool has_missed; /* Some reclaims are not on the list, so every chunk must be judged. */
    GMutex drain_lock;
};

/* Never blocks on the disk. */
void unlink_queue_add(struct unlink_queue *unlink_queue, const struct sha256 *sha);
/* On success, all that was added before the call has been judged. */
MUST_USE bool unlink_queue_drain(struct unlink_queue *unlink_queue, struct collector *collector,
                                 struct error *err);
void unlink_queue_release(struct unlink_queue *unlink_queue);
/* Whether the list is on its way to overflow, which would cost a scan of the whole index. */
bool unlink_queue_is_long(struct unlink_queue *unlink_queue);
