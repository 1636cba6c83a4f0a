/* chunk_search.h finds a chunk in this node's extents without any row, so that a node which is
 * read-only can still serve its objects when its counts are damaged, or older than its extents.
 *
 * Invariants: The first search reads the header of every stack, and keeps what it finds in a
 * temporary folder. It changes nothing in the data folder, whose extents must not change either.
 *
 * Threads: Any thread may search. The others wait for the first. */
#pragma once

#include "keys/records/extent_record.h"
#include "src/store/store.h"

#include "src/placement/replicas.h"

/* Deletes the temporary folder, if a search has made one. */
void chunk_search_release(struct replicas *replicas);
/* Appends the struct stack_place of every stack that lists the chunk. */
MUST_USE bool chunk_search_find(struct replicas *replicas, const struct sha256 *sha, GArray *out,
                                struct error *err);
