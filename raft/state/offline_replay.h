/* offline_replay.h applies the rest of a stopped node's log to its state, without a Raft group.
 * Commands that work on a stopped node need this, because after a crash acknowledged writes may
 * exist only in the log.
 *
 * Invariants: The log is only read. Entries that may never have committed are applied too, so the
 * state must be a copy that no node will serve.
 *
 * Threads: The calling thread must be the only one that applies entries. */
#pragma once

#include "raft/log/journal.h"
#include "raft/state/applier.h"

/* Fails unless the log continues from a state that has applied `applied_index`, and reaches
 * `watermark_index` (see src/node/folder/log_watermark.h). */
MUST_USE bool offline_replay_check_fit(const struct journal *journal, uint64_t applied_index,
                                       uint64_t watermark_index, struct error *err);
/* Fails, and applies nothing, if the log is damaged or fails the check above. */
MUST_USE bool offline_replay_run(const char *folder, uint64_t node_id, uint64_t watermark_index,
                                 struct applier *applier, struct error *err);
