/* consensus.h: this node's part in the Raft group. libraft decides; the log, the network, the
 * timers and the threads are here.
 * Invariants: An entry is applied only once it is committed and in this node's log on disk.
 *             No answer rests on a clock: time only decides when to give up.
 * Threads:    Any. It has four of its own: the log's writer, the applier, a ticker and a trimmer.
 */
#pragma once

#include "raft/consensus/group.h"
#include "raft/state/applier.h"
#include "src/peer/peers.h"

/* Each leader's first entry writes it. */
#define TERM_KEY SLICE("!raft|term")

struct consensus;

enum consensus_origin {
    ORIGIN_RESUME,
    ORIGIN_FOUND,   /* A new log, with this node as its one voter. */
    ORIGIN_JOIN,    /* A new log, empty until a leader sends entries. */
    ORIGIN_RECOVER, /* The old log, and this node as its one voter from its end on. */
    ORIGIN_RESTORE, /* A new log that goes on from a given state, with this node as its voter. */
};

struct consensus_settings {
    const char *folder; /* The node's. */
    enum consensus_origin origin;
    uint64_t (*wall_ms)(void);
    uint64_t watermark_index; /* A log that ends before this entry is refused. */
    uint64_t retention_bytes; /* The log that is kept for a member that is down. */
    struct store *store;
    struct peers *peers;
    struct proposals *proposals;
    struct applier *applier;
};

/* Checks the log against the state, and registers its handlers with the peers. */
MUST_USE bool consensus_open(const struct consensus_settings *settings, struct consensus **out,
                             struct error *err);
void consensus_start(struct consensus *consensus);
/* As journal_reach. It may be called before the start. */
uint64_t consensus_reach(struct consensus *consensus);
/* Makes all that waits for other nodes fail, now and later. */
void consensus_interrupt(struct consensus *consensus);
/* The peers must be stopped first. Accepts NULL. */
void consensus_close(struct consensus *consensus);

/* Call after submitting proposals. */
void consensus_propose(struct consensus *consensus);
/* An index at or above that of every transaction that was acknowledged before the call. */
MUST_USE bool consensus_read_index(struct consensus *consensus, gint64 deadline_us, uint64_t *index,
                                   struct error *err);
/* True while this node is the whole group, and has committed in its term. */
bool consensus_is_alone(const struct consensus *consensus);

enum consensus_role {
    ROLE_LEADER,
    ROLE_FOLLOWER,
    ROLE_CANDIDATE,
    ROLE_STANDBY,
    ROLES
};

extern const char *const consensus_role_names[ROLES];

struct voter_role_status {
    uint64_t id;
    enum voter_role voter_role;
    bool is_caught_up; /* Known on the leader only. */
};

struct consensus_status {
    enum consensus_role role;
    uint64_t term;
    uint64_t leader_id;    /* 0 if none is known and reachable. */
    uint64_t commit_index; /* The highest that this node has heard of. */
    uint64_t last_index;
    uint64_t last_term; /* Of that entry. */
    uint64_t transfers;
    bool is_group_settled; /* No change of the group is still to be committed. */
    bool may_change_group; /* It leads, has applied an entry of its term, and the group is settled.
                            */
    size_t voter_role_count;
    struct voter_role_status seats[MEMBERS_MAX];
};

void consensus_read_status(struct consensus *consensus, struct consensus_status *out);
/* With VOTER_ROLE_NONE if it has none. */
struct voter_role_status consensus_find_voter_role(const struct consensus_status *status,
                                                   uint64_t id);

/* Changes another node's seat. False unless the group may change, and the term is still this. */
bool consensus_set_voter_role(struct consensus *consensus, uint64_t term, uint64_t id,
                              enum voter_role voter_role);
/* If this node leads, passes that on to a voter that is up. Waits for two seconds at most. */
void consensus_hand_over(struct consensus *consensus);
