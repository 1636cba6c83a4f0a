/* quirks.h: where libraft 0.22's core departs from Raft, and what puts each case right.
 * Its struct is public, and this is the only file that writes to it. */
#pragma once

#include "raft/log/journal.h"

/* libraft frees the `batch` of entries that it refuses. Talus owns their bytes, so it gets this. */
void *quirks_token_batch(void);

/* Call after a step that changed the role, before anything is stored or sent. */
void quirks_fix_self_election(struct raft *raft, struct raft_update *update);
void quirks_fix_outgoing(const struct raft *raft, struct raft_message *message);
void quirks_fix_append(const struct raft *raft, const struct journal *journal,
                       struct raft_append_entries *append);
/* Call before the result of an append is delivered. True if its sender has lost entries. */
bool quirks_fix_forgetful(const struct raft *raft, struct raft_message *message);
/* Call on a follower whose log has gained or lost an entry that changes the group. */
void quirks_reread_group(struct raft *raft, const struct journal *journal);
/* Call on a follower that has no current leader, before it is asked for a vote. */
void quirks_forget_leader(struct raft *raft);
/* Call before and after a request for a vote: first with RAFT_VOTER, then with what it returned. */
int quirks_swap_own_role(struct raft *raft, int role);
