/* group.h describes the Raft group: which nodes get the log, and which of them vote. libraft calls
 * this a configuration.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <raft.h>

#include "keys/records/roster.h"

enum voter_role {
    VOTER_ROLE_NONE,
    VOTER_ROLE_STANDBY, /* Gets the log, but does not vote. */
    VOTER_ROLE_VOTER,
};

enum voter_role group_voter_role(const struct raft_configuration *group, uint64_t id);
size_t group_count_voters(const struct raft_configuration *group);

/* Encodes the log entry for a copy of `group` in which node `id` has this role. VOTER_ROLE_NONE
 * removes the node. */
GBytes *group_encode_with(const struct raft_configuration *group, uint64_t id,
                          enum voter_role voter_role);
GBytes *group_encode(const struct raft_configuration *group);
/* Absent bytes decode to an empty group, and damaged bytes end the process. The caller frees the
 * result with raft_configuration_close. */
struct raft_configuration group_decode(struct slice bytes);
