/* consensus.h runs this node's part in the Raft group, for raft/cluster.h. libraft decides
 * elections and commits, and this module supplies the log, the network, the timers and the threads.
 *
 * Invariants: An entry is applied only once it is committed and in this node's log on disk. No
 * answer depends on a clock: time only decides when to give up.
 *
 * Threads: Any thread may call these functions. The module runs four threads of its own, which
 * write the log, apply it, tick libraft and trim the log. */
#pragma once

#include "raft/consensus/group.h"
#include "raft/log/journal.h"
#include "raft/state/applier.h"
#include "src/peer/peers.h"

/* The first entry of each leader writes its term under this key. */
#define TERM_KEY SLICE("!raft|term")

struct consensus;

/* How the node gets its log at this start. ORIGIN_RESUME continues with the existing one. */
enum consensus_origin {
    ORIGIN_RESUME,
    ORIGIN_FOUND,   /* A new log, with this node as its one voter. */
    ORIGIN_JOIN,    /* A new log, empty until a leader sends entries. */
    ORIGIN_RECOVER, /* The old log, and this node as its one voter from its end on. */
    ORIGIN_RESTORE, /* A new log that goes on from a given state, with this node as its voter. */
};

struct consensus_settings {
    const char *folder; /* The node's data folder. */
    enum consensus_origin origin;
    uint64_t (*wall_ms)(void);
    uint64_t watermark_index; /* A log that ends before this entry is refused. */
    uint64_t retention_bytes; /* How much log is kept for a member that is down. */
    struct store *store;
    struct peers *peers;
    struct proposals *proposals;
    struct applier *applier;
};

/* Opens the log, checks it against the state, and registers Raft's handlers with the peers. */
MUST_USE bool consensus_open(const struct consensus_settings *settings, struct consensus **out,
                             struct error *err);
void consensus_start(struct consensus *consensus);
/* Returns the last entry that the state may have applied, as journal_reach does. It may be called
 * before consensus_start. */
uint64_t consensus_reach(struct consensus *consensus);
/* Makes every operation that waits for other nodes fail, now and later. */
void consensus_interrupt(struct consensus *consensus);
/* The peers must be stopped first. Accepts NULL. */
void consensus_close(struct consensus *consensus);

/* Sends the unsent proposals to the leader. Call it after proposals_submit. */
void consensus_propose(struct consensus *consensus);
/* Sets *index at or above the index of every transaction that was acknowledged before the call. */
MUST_USE bool consensus_read_index(struct consensus *consensus, gint64 deadline_us, uint64_t *index,
                                   struct error *err);
/* On success, no entry that was in the log before the call is left in its files, and the state has
 * applied them all. A member that still needs those entries has to copy the state, but one that is
 * up first gets `member_patience_ms` to catch up. Fails if *stop is set. */
MUST_USE bool consensus_purge_log(struct consensus *consensus, uint64_t member_patience_ms,
                                  const atomic_bool *stop, struct error *err);
/* A module that keeps copies of the log, each with a copy of the state. */
struct log_keeper {
    struct journal_tap tap;
    /* A purge calls this with the tap's context, and holds no lock. On success, every copy of the
     * state is newer than the call, and consensus_hold_log has been told. */
    bool (*renew)(void *context, struct error *err);
};
/* Call this before consensus_start. The keeper's context must outlive the consensus. */
struct journal_span consensus_set_keeper(struct consensus *consensus, struct log_keeper keeper);
/* From now on the entries after `index` are not trimmed. Returns the last that was trimmed. */
uint64_t consensus_hold_log(struct consensus *consensus, uint64_t index);
/* Starts a new segment, and waits briefly until the state has applied all that the older ones
 * hold. */
void consensus_seal_log(struct consensus *consensus);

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
    uint64_t last_term; /* The term of the entry at last_index. */
    /* How often this process has copied a peer's state. */
    uint64_t transfers;
    bool is_group_settled; /* No change of the group is still to be committed. */
    /* This node leads, has applied an entry of its term, and the group is settled. */
    bool may_change_group;
    size_t voter_role_count;
    struct voter_role_status voter_roles[MEMBERS_MAX];
};

void consensus_read_status(struct consensus *consensus, struct consensus_status *out);
/* The result has VOTER_ROLE_NONE if the node is not in the group. */
struct voter_role_status consensus_find_voter_role(const struct consensus_status *status,
                                                   uint64_t id);

/* Submits a change of another node's role. Returns false unless the group may change and `term` is
 * still the current term. */
bool consensus_set_voter_role(struct consensus *consensus, uint64_t term, uint64_t id,
                              enum voter_role voter_role);
/* If this node leads, transfers the leadership to a voter that is up. Waits for two seconds at
 * most. */
void consensus_hand_over(struct consensus *consensus);
