#include "raft/consensus/read_round.h"

void term_answer_put(GString *out, const struct term_answer *answer) {
    codec_put_varint(out, answer->term);
    codec_put_varint(out, answer->commit_index);
    codec_put_varint(out, answer->voter_count);
    for (size_t i = 0; i < answer->voter_count; i++)
        codec_put_fixed(out, answer->voters[i], 8);
}

void term_answer_take(struct cursor *cursor, struct term_answer *out) {
    out->term = cursor_varint(cursor);
    out->commit_index = cursor_varint(cursor);
    out->voter_count = cursor_at_most(cursor, MEMBERS_MAX);
    for (size_t i = 0; i < out->voter_count; i++)
        out->voters[i] = cursor_fixed(cursor, 8);
}

void read_round_begin(struct read_round *round, uint64_t number) {
    round->number = number;
    round->leader = (struct term_answer){0};
    round->count = 0;
}

/* Returns round->count if the node has not answered. */
static size_t position_of(const struct read_round *round, uint64_t id) {
    size_t position = 0;
    while (position < round->count && round->ids[position] != id)
        position++;
    return position;
}

void read_round_add(struct read_round *round, const struct term_answer *answer) {
    if (answer->voter_count && answer->term >= round->leader.term)
        round->leader = *answer;
    /* Keep only a node's first answer. It has the lowest term, and so supports the most leaders. */
    if (position_of(round, answer->id) < round->count || round->count == G_N_ELEMENTS(round->ids))
        return;
    round->ids[round->count] = answer->id;
    round->terms[round->count] = answer->term;
    round->count++;
}

bool read_round_is_proven(const struct read_round *round) {
    size_t agreeing = 0;
    for (size_t i = 0; i < round->leader.voter_count; i++) {
        size_t position = position_of(round, round->leader.voters[i]);
        agreeing += position < round->count && round->terms[position] <= round->leader.term;
    }
    return agreeing > round->leader.voter_count / 2;
}
