/* placement.h decides which members of the roster own a chunk, by weighted rendezvous hashing.
 *
 * Invariants: A member's score for a chunk does not depend on the other members, so a join or a
 * removal moves only the chunks that this one node gains or loses. Every node must compute the same
 * scores, so the scoring is part of the protocol. Among three zones or more, no zone gets a second
 * copy before every other has one, so a quorum survives any zone. Without zones and members that
 * are out, the ranking is by score alone, as at format level 1.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "keys/records/roster.h"

/* Bit i stands for the roster's member i. */
typedef uint64_t member_mask;
#define MEMBER_BIT(position) ((member_mask)1 << (position))

static inline size_t member_count(member_mask members) {
    return (size_t)__builtin_popcountll(members);
}

/* Returns the lowest position in the mask, or MEMBERS_MAX if the mask is empty. */
static inline size_t member_first(member_mask members) {
    return members ? (size_t)__builtin_ctzll(members) : MEMBERS_MAX;
}

#define FOR_EACH_MEMBER(position, members) \
    for (member_mask rest_ = (members), position; \
         ((position) = member_first(rest_)) < MEMBERS_MAX; rest_ &= rest_ - 1)

struct ranking {
    size_t count; /* The number of active members. */
    /* Positions in the roster: the owners, then the members that stand in when an owner is
     * unavailable, and last those that are out. */
    uint8_t positions[MEMBERS_MAX];
    member_mask absent; /* The members that are out. */
    bool has_zones;
    uint8_t zones[MEMBERS_MAX]; /* By position in the roster. */
};

void placement_rank(const struct roster *roster, const struct sha256 *sha, struct ranking *out);
size_t placement_owner_count(const struct roster *roster);
/* Returns how many copies must be durable before a reference commits. */
size_t placement_quorum(const struct roster *roster);
/* Returns the first `count` members of the ranking that are not in `skipped`. The next member of a
 * skipped one's zone takes its turn. Skipping more never displaces one that was returned. */
member_mask ranking_first(const struct ranking *ranking, size_t count, member_mask skipped);
member_mask placement_owners(const struct roster *roster, const struct sha256 *sha);
