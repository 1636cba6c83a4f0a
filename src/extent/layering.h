/* layering.h decides which chunks of a stack share a layer, and which make up its prefix. The
 * newest content stays on top. A chunk sinks once newer chunks have most of its features, and its
 * layer is then compressed against those. A chunk that the new version shares stays on top, so a
 * file that changes in few places is stacked as well as one that changes everywhere.
 *
 * Invariants: The decision depends only on the chunks' order, sizes and sketches. So versions that
 * come one a night get the same layers as versions that come at once. A prefix has only chunks that
 * are newer than the layer's oldest, so dropping the oldest version disturbs no other.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/extent/stack.h"

/* Puts the chunks from position `first` on, a batch at a time, on top of those before them. The
 * stack must come from stack_new, and its layers are only those below the top, lowest first. Each
 * chunk that is or comes on top must have its sketch. */
void layering_add(struct stack *draft, size_t first);
/* Returns the members of `chunks` that came in a later batch than the chunk at `position`. */
struct chunk_set layering_newer_than(const struct stack *stack, size_t position,
                                     struct chunk_set chunks);
