#include "raft/consensus/group.h"

#include "src/base/log.h"
#include "src/peer/protocol.h"

enum voter_role group_voter_role(const struct raft_configuration *group, uint64_t id) {
    for (size_t i = 0; i < group->n; i++)
        if (group->servers[i].id == id)
            return group->servers[i].role == RAFT_VOTER ? VOTER_ROLE_VOTER : VOTER_ROLE_STANDBY;
    return VOTER_ROLE_NONE;
}

size_t group_count_voters(const struct raft_configuration *group) {
    size_t count = 0;
    for (size_t i = 0; i < group->n; i++)
        count += group->servers[i].role == RAFT_VOTER;
    return count;
}

static void require_success(int status) {
    if (status != 0)
        log_fatal("the Raft group's entry: %s", raft_strerror(status));
}

GBytes *group_encode(const struct raft_configuration *group) {
    struct raft_buffer buffer;
    require_success(raft_configuration_encode(group, &buffer));
    return g_bytes_new_with_free_func(buffer.base, buffer.len, raft_free, buffer.base);
}

static void add_voter_role(struct raft_configuration *group, uint64_t id,
                           enum voter_role voter_role) {
    /* libraft needs a distinct address for each server, so it gets the id. The real addresses are
     * in the roster. */
    g_autofree char *address = g_strdup_printf(ID_FORMAT, id);
    if (voter_role != VOTER_ROLE_NONE)
        require_success(raft_configuration_add(
            group, id, address, voter_role == VOTER_ROLE_VOTER ? RAFT_VOTER : RAFT_STANDBY));
}

GBytes *group_encode_with(const struct raft_configuration *group, uint64_t id,
                          enum voter_role voter_role) {
    AUTO(raft_configuration_close) struct raft_configuration changed = {0};
    /* Keep the servers in the same order, since a leader tracks each one's progress by position. */
    for (size_t i = 0; i < group->n; i++) {
        uint64_t other = group->servers[i].id;
        add_voter_role(&changed, other, other == id ? voter_role : group_voter_role(group, other));
    }
    if (group_voter_role(group, id) == VOTER_ROLE_NONE)
        add_voter_role(&changed, id, voter_role);
    return group_encode(&changed);
}

struct raft_configuration group_decode(struct slice bytes) {
    struct raft_configuration group = {0};
    struct raft_buffer buffer = {(void *)bytes.ptr, bytes.len};
    if (bytes.ptr)
        require_success(raft_configuration_decode(&buffer, &group));
    return group;
}
