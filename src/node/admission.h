/* admission.h takes a starting node to active membership: it finds the cluster, asks to join it,
 * and enters the roster. node.c calls these steps in turn.
 *
 * Invariants: A node that was told to join never founds a cluster, unless it is the --founder and
 * all the others have said that they are empty. Nor does a node whose address an existing cluster
 * is dialing.
 *
 * Threads: Only the thread that starts the node calls these functions. */
#pragma once

#include "raft/membership/membership.h"
#include "src/node/folder/data_folder.h"
#include "src/node/peer_settings.h"

/* For a folder without metadata: sets the ids of the cluster that the node founds or joins, but
 * does not write them. It tries until a host of --join answers. Call it before peers_listen. */
MUST_USE bool admission_choose_cluster(struct data_folder *folder, struct peers *peers,
                                       int listener_fd, const struct peer_settings *settings,
                                       enum consensus_origin *origin, struct error *err);
/* Refuses settings that contradict what the roster says of this node. */
MUST_USE bool admission_check(struct cluster *cluster, const struct peer_settings *settings,
                              struct error *err);

/* Returns true once this node's own copy of the roster lists it in a state past joining. */
bool admission_is_member(struct cluster *cluster);
/* Fills in the weight and the number of copies that this node asks for when it enters the
 * roster. */
MUST_USE bool admission_plan_join(const struct peer_settings *settings, const char *folder,
                                  struct join_request *out, struct error *err);
/* Tries once to enter the roster, which takes a few seconds at most. After a failure, try again
 * unless admission_is_final says that it is useless. */
MUST_USE bool admission_enter(struct cluster *cluster, const struct peer_settings *settings,
                              const char *folder, struct error *err);
bool admission_is_final(const struct error *err);
/* Returns false while the leader still has to make this node a voter. */
bool admission_is_role_settled(struct cluster *cluster);
/* Fails until this node, and every other that is up, holds its share: the chunks that it now
 * owns. */
MUST_USE bool admission_require_shares(struct cluster *cluster, struct error *err);

/* Logs why a start has to wait, but only when the cause changes. Start with a zeroed struct. */
struct wait_log {
    struct error last;
};

void wait_log_note(struct wait_log *log, const struct error *reason);
