/* membership_plan.h decides what the leader does next to bring the Raft group into line with the
 * roster. membership.c carries the decision out.
 *
 * Invariants: One member's role changes at a time, and never so that the voters that are up lose
 * their majority. A member leaves the group before it leaves the roster. A vote moves to another
 * zone by adding the new voter first, so for a moment there are six.
 *
 * Threads: This function keeps no state and does no I/O, so any thread may call it. */
#pragma once

#include "raft/consensus/group.h"

enum {
    VOTERS_MAX = 5,
    /* A voter that has been down for this long, or is out, gives its vote to a standby. */
    VOTER_PATIENCE_MS = 30000,
};

struct member_view {
    uint64_t id;
    enum member_state state;
    enum voter_role voter_role;
    const char *zone;
    uint64_t down_ms;
    bool is_leader;
    bool is_up;
    bool is_out;
    bool is_caught_up;
    /* Under the current roster, it has every chunk that it owns, or has handed all its chunks
     * over. */
    bool is_settled;
};

enum duty_kind {
    DUTY_NONE,
    DUTY_SET_ROLE,
    DUTY_HAND_OVER,
    DUTY_END_DRAIN, /* Changes the member from draining to leaving. */
    DUTY_DROP,      /* Removes the member from the roster. */
};

/* One step for the leader to take, on the member `id`. */
struct duty {
    enum duty_kind kind;
    uint64_t id;
    enum voter_role voter_role;
};

struct duty membership_plan_next(const struct member_view *members, size_t count);
