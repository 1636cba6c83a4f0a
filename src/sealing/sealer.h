/* sealer.h runs the thread that seals what is still plain or under an earlier master key, and then
 * has the former values purged from this node's files. It also logs when this node lacks the
 * store's key.
 *
 * Invariants: One member seals: the first in the roster that is up and has the current key. Two
 * that overlap only conflict. Every member purges, with a key or without. The file index/SEALED
 * records how far, so a crash skips no purge.
 *
 * Threads: One thread starts and frees the sealer. */
#pragma once

#include "gc/gc.h"
#include "src/object/objects.h"

struct sealer;

/* `pace_percent` is the share of the time that it works while clients are busy. */
struct sealer *sealer_start(const struct objects *objects, struct gc *gc, unsigned pace_percent);
/* Waits for the page that is under way. Accepts NULL. */
void sealer_stop(struct sealer *sealer);
