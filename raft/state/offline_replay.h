/* offline_replay.h: applies the rest of a stopped node's log to its state, with no Raft group.
 * After a crash, acknowledged writes may be in the log alone. Invariants: It only reads the log. It
 * applies entries that may never have committed too, so the state must be a copy that no node will
 * serve. */
#pragma once

#include "raft/log/journal.h"
#include "raft/state/applier.h"

/* Fails unless the log goes on from that state, and reaches `watermark_index`. */
MUST_USE bool offline_replay_check_fit(const struct journal *journal, uint64_t applied_index,
                                       uint64_t watermark_index, struct error *err);
/* Fails, and applies nothing, if the log is damaged or does not fit. */
MUST_USE bool offline_replay_run(const char *folder, uint64_t node_id, uint64_t watermark_index,
                                 struct applier *applier, struct error *err);
