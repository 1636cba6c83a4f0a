/* repacked_packs.h lists the packs that may hold a copy of a chunk which lies in an extent too.
 * Whatever meets such a copy notes its pack, and gc/sweep/pack_copies.h then drops it.
 *
 * Invariants: The list is only a hint, and is kept only in memory. The orphan scan fills it again.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed struct is an empty list. */
struct repacked_packs {
    GMutex lock;
    GHashTable *stamps; /* For each pack, the lowest stamp among those copies. */
};

void repacked_packs_release(struct repacked_packs *packs);
void repacked_packs_note(struct repacked_packs *packs, uint32_t pack, uint64_t written_at_ts);
/* Returns the lowest stamp that was noted, or UINT64_MAX if the list is empty. */
uint64_t repacked_packs_oldest(struct repacked_packs *packs);
/* Makes every listed pack due, also one that was put off. */
void repacked_packs_hurry(struct repacked_packs *packs);
/* Removes the packs that have a copy with a stamp below the fence, and returns them as uint32_t. */
GArray *repacked_packs_take(struct repacked_packs *packs, uint64_t fence_ts);
