/* Which answers prove a read index. */
#include "raft/consensus/read_round.h"
#include "tests/unit/support/unit.h"

struct reply {
    uint64_t id;
    uint64_t term;
    size_t voter_count; /* Of a leader, whose voters are 1 and up. */
};

/* A leader's commit index is ten times its term. */
static void add_reply(struct read_round *round, struct reply reply) {
    struct term_answer answer = {.id = reply.id, .term = reply.term};
    answer.commit_index = reply.voter_count ? 10 * reply.term : 0;
    for (; answer.voter_count < reply.voter_count; answer.voter_count++)
        answer.voters[answer.voter_count] = answer.voter_count + 1;
    read_round_add(round, &answer);
}

static const struct {
    const char *why;
    struct reply replies[4];
    uint64_t read_index; /* 0 if none is proven. */
} rounds[] = {
    {"no answer proves nothing", {{0}}, 0},
    {"a sole voter needs nobody", {{1, 5, 1}}, 50},
    {"one of three may have been deposed", {{1, 5, 3}}, 0},
    {"two of three agree", {{1, 5, 3}, {2, 5, 0}}, 50},
    {"in either order", {{2, 5, 0}, {1, 5, 3}}, 50},
    {"a voter that is behind has elected nobody later", {{1, 5, 3}, {2, 4, 0}}, 50},
    {"one that is ahead may have", {{1, 5, 3}, {2, 6, 0}}, 0},
    {"but not by itself", {{1, 5, 3}, {2, 6, 0}, {3, 5, 0}}, 50},
    {"a majority without a leader names no index", {{1, 5, 0}, {2, 5, 0}, {3, 5, 0}}, 0},
    {"half is no majority", {{1, 5, 4}, {2, 5, 0}}, 0},
    {"a standby does not count", {{1, 5, 3}, {9, 5, 0}}, 0},
    {"nor does a leader that is no voter", {{9, 5, 3}, {1, 5, 0}}, 0},
    {"a voter counts once", {{1, 5, 5}, {2, 5, 0}, {2, 5, 0}}, 0},
    {"its first answer stands", {{2, 5, 0}, {2, 6, 0}, {1, 5, 3}}, 50},
    {"the later leader's index wins", {{1, 5, 3}, {2, 6, 3}}, 60},
    {"also if it answers first", {{2, 6, 3}, {1, 5, 3}}, 60},
    {"a node may become the leader meanwhile", {{1, 5, 0}, {2, 5, 0}, {1, 6, 3}}, 60},
};

TEST_EACH(a_leader_and_a_majority_without_a_later_term_prove_an_index, rounds) {
    struct read_round round;
    read_round_begin(&round, 1);
    for (const struct reply *reply = rounds[_i].replies; reply->id; reply++)
        add_reply(&round, *reply);
    uint64_t index = read_round_is_proven(&round) ? round.leader.commit_index : 0;
    ck_assert_msg(index == rounds[_i].read_index, "%s", rounds[_i].why);
}

TEST(the_answers_of_one_round_prove_nothing_in_the_next) {
    struct read_round round;
    read_round_begin(&round, 1);
    add_reply(&round, (struct reply){1, 5, 3});
    add_reply(&round, (struct reply){2, 5, 0});
    read_round_begin(&round, 2);
    ck_assert(!read_round_is_proven(&round));
    add_reply(&round, (struct reply){1, 5, 3});
    ck_assert(!read_round_is_proven(&round));
}

TEST(a_round_ignores_more_answers_than_it_has_room_for) {
    struct read_round round;
    read_round_begin(&round, 1);
    for (uint64_t id = 1; id <= 2 * G_N_ELEMENTS(round.ids); id++)
        add_reply(&round, (struct reply){id, 5, id == 1 ? 3 : 0});
    ck_assert_uint_eq(round.count, G_N_ELEMENTS(round.ids));
    ck_assert(read_round_is_proven(&round));
}

static bool try_take(struct slice body, struct term_answer *out) {
    struct cursor cursor = {.rest = body};
    term_answer_take(&cursor, out);
    return cursor_done(&cursor);
}

TEST(an_answer_is_taken_only_whole) {
    struct term_answer sent = {0, 300, 301, 2, {9, UINT64_MAX}};
    g_autoptr(GString) body = g_string_new(NULL);
    term_answer_put(body, &sent);
    struct term_answer taken = {0};
    ck_assert(try_take(slice_of_string(body), &taken));
    ck_assert_mem_eq(&taken, &sent, sizeof sent);
    for (size_t len = 0; len < body->len; len++)
        ck_assert(!try_take(slice_at(body->str, len), &taken));
    struct slice too_many = arena_join(&scratch, from_hex("01 01 41"), noise(1, (size_t)0x41 * 8));
    ck_assert(!try_take(too_many, &taken));
}
