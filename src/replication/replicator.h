/* replicator.h keeps a crew running for each remote that a bucket replicates to, for as long as
 * this node leads and the store is not paused.
 *
 * Threads: One thread starts, interrupts and frees it. Any thread may read its counters. */
#pragma once

#include "src/replication/key_job.h"

struct replicator;
/* `pace_percent` is as for pace_begin. */
struct replicator *replicator_new(const struct objects *objects, unsigned pace_percent);
void replicator_start(struct replicator *replicator);
/* Makes running transfers end. This and replicator_free accept NULL. */
void replicator_interrupt(struct replicator *replicator);
void replicator_free(struct replicator *replicator);

const struct replication_counters *replicator_counters(const struct replicator *replicator);
