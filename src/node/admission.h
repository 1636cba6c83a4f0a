/* admission.h: the way from a start to being an active member: finding the cluster, asking to
 * join it, and entering the roster.
 * Invariants: A node that was told to join never founds a cluster, nor does one whose address a
 * cluster is calling. */
#pragma once

#include "raft/membership/membership.h"
#include "src/node/folder/data_folder.h"
#include "src/node/peer_settings.h"

/* Gives a folder without metadata the ids of the cluster that it founds or joins, without writing
 * them. Tries until a host answers. Call before the peers listen. */
MUST_USE bool admission_choose_cluster(struct data_folder *folder, struct peers *peers,
                                       int listener_fd, const struct peer_settings *settings,
                                       struct error *err);
/* Refuses settings that contradict what the roster says of this node. */
MUST_USE bool admission_check(struct cluster *cluster, const struct peer_settings *settings,
                              struct error *err);

/* True once this node's own state shows that it is a member, and past joining. */
bool admission_is_member(struct cluster *cluster);
/* What this node asks for when it enters the roster. */
MUST_USE bool admission_plan_join(const struct peer_settings *settings, const char *folder,
                                  struct join_request *out, struct error *err);
/* One try, of a few seconds at most. After a failure, try again unless it is final. */
MUST_USE bool admission_enter(struct cluster *cluster, const struct peer_settings *settings,
                              const char *folder, struct error *err);
bool admission_is_final(const struct error *err);
/* False while the leader still has to make this node a voter. */
bool admission_is_seated(struct cluster *cluster);
/* Fails until this node, and every other that is up, holds the chunks that it now owns. */
MUST_USE bool admission_require_shares(struct cluster *cluster, struct error *err);

/* Logs why a start has to wait, once for each cause. Zeroed, it is ready. */
struct wait_log {
    struct error last;
};

void wait_log_note(struct wait_log *log, const struct error *reason);
