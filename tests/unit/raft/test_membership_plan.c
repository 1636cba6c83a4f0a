/* What the leader does next about the Raft group. */
#include "raft/membership/membership_plan.h"
#include "tests/unit/support/unit.h"

/* A member is a word: its role (V voter, S standby, N none), and then what is special about it:
 *     j joining      d draining      l leaving       * it leads
 *     - down         _ down for long b behind the log u its chunks are not settled
 *     o down and out, though not for long            a digit is its zone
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
    view.is_up = !strpbrk(word, "-_o");
    view.is_out = strchr(word, 'o');
    const char *zone = strpbrk(word, G_CSET_DIGITS);
    view.zone = zone ? arena_printf(&scratch, "%c", *zone) : "";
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
    {"as does being out", "V* V V V Vo S", {DUTY_SET_ROLE, 5, VOTER_ROLE_STANDBY}},
    {"but not without a successor", "V* V V V V_ Sb", {DUTY_NONE}},
    {"nor while a vote is free", "V* V V_ S", {DUTY_SET_ROLE, 4, VOTER_ROLE_VOTER}},
    {"the emptiest zone gets the vote", "V*1 V1 V2 V2 S3 S1", {DUTY_SET_ROLE, 5, VOTER_ROLE_VOTER}},
    {"two, two and one will do", "V*1 V1 V2 V2 V3 S3", {DUTY_NONE}},
    {"three in a zone gain a sixth", "V*1 V1 V1 V2 V3 S3", {DUTY_SET_ROLE, 6, VOTER_ROLE_VOTER}},
    {"and then lose one", "V*1 V3 V1 V1 V2 V3", {DUTY_SET_ROLE, 3, VOTER_ROLE_STANDBY}},
    {"unless one has failed", "V*1 V1 V1 V2 V3 V3-", {DUTY_SET_ROLE, 6, VOTER_ROLE_STANDBY}},
    {"no vote moves while one is down", "V*1 V1 V1 V2- V3 S3", {DUTY_NONE}},
    {"nor within a zone", "V*1 V1 V1 V2 V3 S1", {DUTY_NONE}},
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

static struct member_view *views_of(const char *text, size_t *count) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    struct member_view *members = arena_new(&scratch, struct member_view, MEMBERS_MAX);
    for (*count = 0; words[*count]; ++*count)
        members[*count] = view_of(words[*count], *count + 1);
    return members;
}

TEST_EACH(the_steward_takes_one_step_towards_the_roster, duties) {
    size_t count;
    struct member_view *members = views_of(duties[_i].members, &count);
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
    int zone = (int)any_below(3);
    return view_of(arena_printf(&scratch, "%s%s%s%d", voter_role, state, health, zone), id);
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

static void settle(struct member_view *members, size_t count) {
    for (int steps = 0;; steps++) {
        ck_assert(has_majority(members, count));
        struct duty duty = membership_plan_next(members, count);
        if (duty.kind == DUTY_NONE)
            break;
        ck_assert(duty.kind == DUTY_SET_ROLE && steps < 4 * VOTERS_MAX);
        members[duty.id - 1].voter_role = duty.voter_role;
    }
    size_t voters_up = 0;
    for (size_t i = 0; i < count; i++)
        voters_up += members[i].voter_role == VOTER_ROLE_VOTER && members[i].is_up;
    ck_assert_uint_eq(voters_up, VOTERS_MAX);
}

static void set_zone_up(struct member_view *members, size_t count, const char *zone, bool is_up) {
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(members[i].zone, zone)) {
            members[i].is_up = is_up;
            members[i].down_ms = is_up ? 0 : VOTER_PATIENCE_MS;
        }
}

static void assert_survives_each_zone(struct member_view *members, size_t count) {
    for (size_t i = 0; i < count; i++) {
        set_zone_up(members, count, members[i].zone, false);
        ck_assert(has_majority(members, count));
        set_zone_up(members, count, members[i].zone, true);
    }
}

static const char *const zonings[] = {
    "V*1 V1 V1 V1 V1 S2 S2 S3",
    "V*1 V1 V1 V2 V2 S2 S3 S3 S3",
    "V*1 S1 S1 S1 S1 S2 S3 S4",
};

TEST_EACH(the_voters_spread_over_the_zones_and_again_after_one_was_away, zonings) {
    size_t count;
    struct member_view *members = views_of(zonings[_i], &count);
    settle(members, count);
    assert_survives_each_zone(members, count);
    set_zone_up(members, count, "3", false);
    settle(members, count);
    set_zone_up(members, count, "3", true);
    settle(members, count);
    assert_survives_each_zone(members, count);
}

TEST(twelve_nodes_lose_two_voters_again_and_again) {
    size_t count;
    struct member_view *members = views_of("V* V V V V S S S S S S S", &count);
    for (int round = 0; round < 3; round++) {
        for (size_t failed = 0, i = 1; failed < 2; i++)
            if (members[i].voter_role == VOTER_ROLE_VOTER) {
                members[i] = view_of("V_", i + 1);
                failed++;
            }
        settle(members, count);
    }
}
