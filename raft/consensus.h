/* consensus.h: runs libraft on a thread of its own, as a group of one voter.
 * Invariants: Only this thread calls libraft, and it never waits for LevelDB.
 *             One entry is in flight at a time, so what arrives meanwhile shares the next sync.
 * Threads:    Any thread may wake it. */
#pragma once

#include "raft/applier.h"

struct consensus;

struct consensus_settings {
    const char *folder;
    uint64_t node_id;
    bool create;
    uint64_t (*wall_ms)(void);
    uint64_t witnessed_index;
    struct proposals *proposals;
    struct applier *applier;
};

/* Hands the applier the entries that the log holds. */
MUST_USE bool consensus_start(const struct consensus_settings *settings, struct consensus **out,
                              struct error *err);
/* Call after submitting proposals. */
void consensus_wake(struct consensus *consensus);
/* Accepts NULL. */
void consensus_stop(struct consensus *consensus);
