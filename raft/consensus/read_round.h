/* read_round.h: the answers that prove a read index. Pure.
 * All answers of a round are given after its reads arrived. If a leader of term T names its commit
 * index, and a majority of its voters have seen no later term, then no later leader had been
 * elected when the reads arrived. So that index covers all that was acknowledged by then. */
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
    struct term_answer leader; /* That of the highest term; zeroed while there is none. */
    size_t count;
    uint64_t ids[2 * MEMBERS_MAX];
    uint64_t terms[2 * MEMBERS_MAX];
};

void read_round_begin(struct read_round *round, uint64_t number);
void read_round_add(struct read_round *round, const struct term_answer *answer);
/* If so, the read index is the leader's commit index. */
bool read_round_is_proven(const struct read_round *round);
