/* placement.h: which nodes own a chunk, by weighted rendezvous hashing. Pure.
 * Invariants: Each active member scores each chunk by itself, so a join or a removal moves only
 *             the chunks that the one node gains or loses. The scoring is part of the protocol. */
#pragma once

#include "keys/records/roster.h"

/* Bit i stands for the roster's member i. */
typedef uint64_t member_mask;
#define MEMBER_BIT(position) ((member_mask)1 << (position))

static inline size_t member_count(member_mask members) {
    return (size_t)__builtin_popcountll(members);
}

/* MEMBERS_MAX if there is none. */
static inline size_t member_first(member_mask members) {
    return members ? (size_t)__builtin_ctzll(members) : MEMBERS_MAX;
}

#define FOR_EACH_MEMBER(position, members) \
    for (member_mask rest_ = (members), position; \
         ((position) = member_first(rest_)) < MEMBERS_MAX; rest_ &= rest_ - 1)

struct ranking {
    size_t count;                   /* Of the active members. */
    uint8_t positions[MEMBERS_MAX]; /* In the roster: the owners, then those that stand in. */
};

void placement_rank(const struct roster *roster, const struct sha256 *sha, struct ranking *out);
size_t placement_owner_count(const struct roster *roster);
/* The copies that must be durable before a reference commits. */
size_t placement_quorum(const struct roster *roster);
/* The first `count` of the ranking that are not in `skipped`. */
member_mask ranking_first(const struct ranking *ranking, size_t count, member_mask skipped);
member_mask placement_owners(const struct roster *roster, const struct sha256 *sha);
