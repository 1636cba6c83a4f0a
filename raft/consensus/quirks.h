/* quirks.h corrects the cases in which the core of libraft 0.22 departs from Raft. quirks.c
 * describes each case.
 *
 * Invariants: libraft's struct raft is public, but only quirks.c writes to it.
 *
 * Threads: The caller holds the lock that guards the struct raft and the journal. */
#pragma once

#include "raft/log/journal.h"

/* Returns a dummy allocation for an entry's `batch`. libraft frees the `batch` of entries that it
 * refuses, and must not free their real bytes, which Talus owns. */
void *quirks_token_batch(void);

/* Call after a step that changed the role, before anything is stored or sent. */
void quirks_fix_self_election(struct raft *raft, struct raft_update *update);
void quirks_fix_outgoing(const struct raft *raft, struct raft_message *message);
void quirks_fix_append(const struct raft *raft, const struct journal *journal,
                       struct raft_append_entries *append);
/* Call before the result of an append is delivered. Returns true if the follower has lost entries
 * that it had acknowledged. */
bool quirks_fix_forgetful(const struct raft *raft, struct raft_message *message);
/* Call on a follower whose log has gained or lost an entry that changes the group. */
void quirks_reread_group(struct raft *raft, const struct journal *journal);
/* Call on a follower that has no current leader, before it is asked for a vote. */
void quirks_forget_leader(struct raft *raft);
/* Call before and after delivering a request for a vote: first with RAFT_VOTER, then with the role
 * that the first call returned. */
int quirks_swap_own_role(struct raft *raft, int role);
