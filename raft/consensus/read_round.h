/* read_round.h collects the answers of one round of read_index.c, and decides when they prove a
 * read index.
 *
 * Invariants: All answers of a round are given after its reads arrived. If a leader of term T
 * reports its commit index, and a majority of its voters have seen no later term, then no later
 * leader had been elected when the reads arrived. So that index covers all that was acknowledged by
 * then.
 *
 * Threads: One thread at a time may use a round. These functions do no I/O. */
#pragma once

#include "keys/records/roster.h"

struct term_answer {
    uint64_t id;
    uint64_t term;
    /* These are given only by a leader that has committed in its term. */
    uint64_t commit_index;
    size_t voter_count;
    uint64_t voters[MEMBERS_MAX];
};

void term_answer_put(GString *out, const struct term_answer *answer);
void term_answer_take(struct cursor *cursor, struct term_answer *out);

struct read_round {
    uint64_t number;
    /* The answer of the leader with the highest term, or zeroed if no leader has answered. */
    struct term_answer leader;
    size_t count;
    uint64_t ids[2 * MEMBERS_MAX];
    uint64_t terms[2 * MEMBERS_MAX];
};

void read_round_begin(struct read_round *round, uint64_t number);
void read_round_add(struct read_round *round, const struct term_answer *answer);
/* Once this returns true, the read index is round->leader.commit_index. */
bool read_round_is_proven(const struct read_round *round);
