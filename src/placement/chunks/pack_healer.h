/* pack_healer.h keeps this node's packs on as many drives as they should be. It heals packs that
 * lack mirrors, the least protected first, and empties draining drives. When a drive returns, it
 * enters the records that the index has not seen, and clears what was deleted meanwhile. It also
 * tells peers how many copies the packs have, and repair when chunks are out of reach.
 *
 * Invariants: It keeps nothing on disk of its own. What is left to do follows from the mirror
 * table, so it resumes after a crash.
 *
 * Threads: One worker watches the drives and never waits for them. Another does the work. */
#pragma once

#include "src/placement/replicas.h"

struct pack_healer;

struct pack_healer *pack_healer_start(struct replicas *replicas);
/* Accepts NULL. */
void pack_healer_stop(struct pack_healer *healer);
