/* group.h: the Raft group: who gets the log, and who votes. libraft calls it a configuration. */
#pragma once

#include <raft.h>

#include "keys/records/roster.h"

enum voter_role {
    VOTER_ROLE_NONE,
    VOTER_ROLE_STANDBY, /* It gets the log. */
    VOTER_ROLE_VOTER,
};

enum voter_role group_voter_role(const struct raft_configuration *group, uint64_t id);
size_t group_count_voters(const struct raft_configuration *group);

/* The entry for a group that differs from this one in one seat. */
GBytes *group_encode_with(const struct raft_configuration *group, uint64_t id,
                          enum voter_role voter_role);
GBytes *group_encode(const struct raft_configuration *group);
/* Absent bytes are an empty group. The caller closes it. Damage ends the process. */
struct raft_configuration group_decode(struct slice bytes);
