/* What the leader does next about the Raft group. */
#include "raft/membership/membership_plan.h"
#include "tests/unit/support/unit.h"

/* A member is a word: its role (V voter, S standby, N none), and then what is special about it:
 *     j joining      d draining      l leaving       * it leads
 *     - down         _ down for long b behind the log u its chunks are not settled
 * The first has the id 1. */
static struct member_view view_of(const char *word, uint64_t id) {
    struct member_view view = {.id = id, .state = MEMBER_ACTIVE, .voter_role = VOTER_ROLE_NONE};
    if (word[0] != 'N')
        view.voter_role = word[0] == 'V' ? VOTER_ROLE_VOTER : VOTER_ROLE_STANDBY;
    if (strchr(word, 'j'))
        view.state = MEMBER_JOINING;
    if (strchr(word, 'd'))
        view.state = MEMBER_DRAINING;
    if (strchr(word, 'l'))
        view.state = MEMBER_LEAVING;
    view.is_leader = strchr(word, '*');
    view.is_up = !strpbrk(word, "-_");
    if (!view.is_up)
        view.down_ms = strchr(word, '_') ? VOTER_PATIENCE_MS : VOTER_PATIENCE_MS - 1;
    view.is_caught_up = !strchr(word, 'b');
    view.is_settled = !strchr(word, 'u');
    return view;
}

static const struct {
    const char *why;
    const char *members;
    struct duty want;
} duties[] = {
    {"a whole group needs nothing", "V* V V", {DUTY_NONE}},
    {"a newcomer gets the log", "V* Nj", {DUTY_SET_ROLE, 2, VOTER_ROLE_STANDBY}},
    {"it does not vote before it is active", "V* Sj", {DUTY_NONE}},
    {"nor while it is behind", "V* Sb", {DUTY_NONE}},
    {"nor while it is down", "V* S-", {DUTY_NONE}},
    {"then it votes", "V* V S", {DUTY_SET_ROLE, 3, VOTER_ROLE_VOTER}},
    {"five voters are enough", "V* V V V V S", {DUTY_NONE}},
    {"a short outage costs no vote", "V* V V V V- S", {DUTY_NONE}},
    {"a long one does", "V* V V V V_ S", {DUTY_SET_ROLE, 5, VOTER_ROLE_STANDBY}},
    {"but not without a successor", "V* V V V V_ Sb", {DUTY_NONE}},
    {"nor while a vote is free", "V* V V_ S", {DUTY_SET_ROLE, 4, VOTER_ROLE_VOTER}},
    {"a drain waits for an owner's chunks", "V* Vu Vd", {DUTY_NONE}},
    {"and for an owner that is down", "V* V- Vd", {DUTY_NONE}},
    {"and for its own hand-over", "V* V Vdu", {DUTY_NONE}},
    {"which it must be up to vouch for", "V* V Vd-", {DUTY_NONE}},
    {"and for there to be an owner at all", "V*d Vd Sj", {DUTY_NONE}},
    {"then it ends", "V* V Vd", {DUTY_END_DRAIN, 3, VOTER_ROLE_NONE}},
    {"a leaver gives up its vote first", "V* V Vl", {DUTY_SET_ROLE, 3, VOTER_ROLE_NONE}},
    {"and then leaves the roster", "V* V Nl", {DUTY_DROP, 3, VOTER_ROLE_NONE}},
    {"a dead voter can go", "V* V Vl-", {DUTY_SET_ROLE, 3, VOTER_ROLE_NONE}},
    {"one that the majority needs stays", "V* V- Vl", {DUTY_NONE}},
    {"until a standby votes", "V* V- Vl S", {DUTY_SET_ROLE, 4, VOTER_ROLE_VOTER}},
    {"a standby is never needed", "V* V- V Sl", {DUTY_SET_ROLE, 4, VOTER_ROLE_NONE}},
    {"a leader that leaves hands over", "V*l V V", {DUTY_HAND_OVER, 0, VOTER_ROLE_NONE}},
    {"and first makes a voter to take over", "V*l S", {DUTY_SET_ROLE, 2, VOTER_ROLE_VOTER}},
};

TEST_EACH(the_steward_takes_one_step_towards_the_roster, duties) {
    g_auto(GStrv) words = g_strsplit(duties[_i].members, " ", -1);
    struct member_view *members = arena_new(&scratch, struct member_view, MEMBERS_MAX);
    size_t count = 0;
    for (; words[count]; count++)
        members[count] = view_of(words[count], count + 1);
    struct duty got = membership_plan_next(members, count);
    struct duty want = duties[_i].want;
    ck_assert_msg(got.kind == want.kind && got.id == want.id && got.voter_role == want.voter_role,
                  "%s", duties[_i].why);
}

static bool has_majority(const struct member_view *members, size_t count) {
    size_t voters = 0;
    size_t voters_up = 0;
    for (size_t i = 0; i < count; i++) {
        voters += members[i].voter_role == VOTER_ROLE_VOTER;
        voters_up += members[i].voter_role == VOTER_ROLE_VOTER && members[i].is_up;
    }
    return 2 * voters_up > voters;
}

static struct member_view any_member(uint64_t id) {
    static const char *const voter_roles[] = {"V", "V", "V", "S", "N"};
    static const char *const states[] = {"", "", "", "j", "d", "l"};
    static const char *const healths[] = {"", "", "", "-", "_", "b", "u"};
    const char *voter_role = id == 1 ? "V*" : voter_roles[any_below(G_N_ELEMENTS(voter_roles))];
    const char *state = states[any_below(G_N_ELEMENTS(states))];
    const char *health = id == 1 ? "" : healths[any_below(G_N_ELEMENTS(healths))];
    return view_of(arena_printf(&scratch, "%s%s%s", voter_role, state, health), id);
}

TEST(no_change_of_a_seat_costs_the_majority) {
    size_t changes = 0;
    for (int round = 0; round < 5000; round++) {
        size_t count = 1 + any_below(8);
        struct member_view *members = arena_new(&scratch, struct member_view, count);
        for (size_t i = 0; i < count; i++)
            members[i] = any_member(i + 1);
        struct duty duty = membership_plan_next(members, count);
        if (duty.kind != DUTY_SET_ROLE || !has_majority(members, count))
            continue;
        members[duty.id - 1].voter_role = duty.voter_role;
        ck_assert(has_majority(members, count) && members[0].voter_role == VOTER_ROLE_VOTER);
        changes++;
    }
    ck_assert_uint_gt(changes, 0);
}
