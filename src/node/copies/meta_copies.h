/* meta_copies.h keeps copies of a running node's metadata and log on its drives, while the store
 * has too few nodes to survive the loss of a data folder. It chooses the drives, replaces a copy
 * that fails, renews the copies' states, and deletes what is stale.
 *
 * Invariants: The log is not trimmed beyond the state of any current copy. A stale copy is deleted
 * only once a current one exists, or none is needed, or a new one takes its place.
 *
 * Threads: One thread starts, stops and frees the copies, which have two threads of their own. */
#pragma once

#include "raft/cluster.h"
#include "src/drive/drive_set.h"
#include "src/node/folder/data_folder.h"
#include "src/placement/repair/scrub.h"

struct meta_copies;

/* Call this before cluster_start, so that the copies miss no vote. It returns once they are
 * current. They are verified after the start, and after each pass of the scrub. */
struct meta_copies *meta_copies_open(struct cluster *cluster, const struct drive_set *drives,
                                     const struct data_folder *folder, struct scrub *scrub);
/* Call this after cluster_start. */
void meta_copies_start(struct meta_copies *copies);
/* Makes the copies that are wanted now, as far as the drives allow. */
void meta_copies_update(struct meta_copies *copies);
/* Both accept NULL. Frames are still copied after a stop, so free them after cluster_close. */
void meta_copies_stop(struct meta_copies *copies);
void meta_copies_free(struct meta_copies *copies);
