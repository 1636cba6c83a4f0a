/* stacked_reuse.h lets an upload rely on a chunk that lies in an extent, instead of writing it to a
 * pack again. The upload then adds its reference as a copy does.
 *
 * Invariants: A chunk is reused only if its extent is as protected as is promised and the drives
 * that are up allow, and every shard that is up and has bytes of its stack has just been found
 * intact there. Any other chunk is anchored as usual, which is how an upload heals a damaged stack.
 * The commit is refused if the chunk has been swept meanwhile.
 *
 * Threads: Any thread may call this function. */
#pragma once

#include "src/placement/replicas.h"

/* Sets is_reused[i] for each chunk that needs no anchor. */
void stacked_reuse_find(struct replicas *replicas, const struct chunk *chunks, size_t count,
                        bool *is_reused);
