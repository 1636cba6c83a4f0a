#include "raft/membership/membership_plan.h"

struct tally {
    size_t voters;
    size_t voters_up;
    size_t staying_voters;
    size_t owners;
    size_t settled_owners;
    const struct member_view *successor; /* A standby that could vote. */
};

static struct tally count_members(const struct member_view *members, size_t count) {
    struct tally tally = {0};
    for (const struct member_view *member = members; member < members + count; member++) {
        bool is_active = member->state == MEMBER_ACTIVE;
        bool votes = member->voter_role == VOTER_ROLE_VOTER;
        tally.voters += votes;
        tally.voters_up += votes && member->is_up;
        tally.staying_voters += votes && member->state != MEMBER_LEAVING;
        tally.owners += is_active;
        tally.settled_owners += is_active && member->is_up && member->is_settled;
        if (is_active && member->voter_role == VOTER_ROLE_STANDBY && member->is_up &&
            member->is_caught_up)
            tally.successor = member;
    }
    return tally;
}

static bool can_spare(const struct tally *tally, const struct member_view *member) {
    return member->voter_role != VOTER_ROLE_VOTER ||
           tally->voters_up - member->is_up > (tally->voters - 1) / 2;
}

static struct duty plan_removal(const struct tally *tally, const struct member_view *member) {
    if (member->voter_role == VOTER_ROLE_NONE)
        return (struct duty){.kind = DUTY_DROP, .id = member->id};
    if (!can_spare(tally, member))
        return (struct duty){DUTY_NONE};
    if (!member->is_leader)
        return (struct duty){DUTY_SET_ROLE, member->id, VOTER_ROLE_NONE};
    return (struct duty){.kind = tally->staying_voters ? DUTY_HAND_OVER : DUTY_NONE};
}

/* A drain cannot end without an active member. The last one can be lost during the drain, and then
 * the draining node holds the only copies. */
static bool is_drained(const struct tally *tally, const struct member_view *member) {
    return member->is_up && member->is_settled && tally->owners &&
           tally->settled_owners == tally->owners;
}

static struct duty plan_member(const struct tally *tally, const struct member_view *member) {
    if (member->state == MEMBER_LEAVING)
        return plan_removal(tally, member);
    if (member->voter_role == VOTER_ROLE_NONE)
        return (struct duty){DUTY_SET_ROLE, member->id, VOTER_ROLE_STANDBY};
    if (member->state == MEMBER_DRAINING && is_drained(tally, member))
        return (struct duty){.kind = DUTY_END_DRAIN, .id = member->id};
    if (member->voter_role == VOTER_ROLE_VOTER && member->down_ms >= VOTER_PATIENCE_MS &&
        tally->successor && tally->voters >= VOTERS_MAX)
        return (struct duty){DUTY_SET_ROLE, member->id, VOTER_ROLE_STANDBY};
    return (struct duty){DUTY_NONE};
}

struct duty membership_plan_next(const struct member_view *members, size_t count) {
    struct tally tally = count_members(members, count);
    for (size_t i = 0; i < count; i++) {
        struct duty duty = plan_member(&tally, &members[i]);
        if (duty.kind != DUTY_NONE)
            return duty;
    }
    if (tally.successor && tally.staying_voters < VOTERS_MAX)
        return (struct duty){DUTY_SET_ROLE, tally.successor->id, VOTER_ROLE_VOTER};
    return (struct duty){DUTY_NONE};
}
