#include "raft/membership/membership_plan.h"

struct tally {
    size_t voters;
    size_t voters_up;
    size_t staying_voters;
    size_t owners;
    size_t settled_owners;
    /* A standby that could vote, from a zone with as few voters as any such standby's. */
    const struct member_view *successor;
    size_t successor_zone_voters;
    /* The voter that is missed least: one that is down, or else one of the zone with the most. It
     * is never the leader. */
    const struct member_view *surplus;
    size_t surplus_zone_voters;
};

static bool is_staying_voter(const struct member_view *member) {
    return member->voter_role == VOTER_ROLE_VOTER && member->state != MEMBER_LEAVING;
}

static size_t count_zone_voters(const struct member_view *members, size_t count, const char *zone) {
    size_t voters = 0;
    for (size_t i = 0; i < count; i++)
        voters += is_staying_voter(&members[i]) && g_str_equal(members[i].zone, zone);
    return voters;
}

static void consider_successor(struct tally *tally, const struct member_view *member,
                               size_t zone_voters) {
    if (member->state != MEMBER_ACTIVE || member->voter_role != VOTER_ROLE_STANDBY ||
        !member->is_up || !member->is_caught_up)
        return;
    if (!tally->successor || zone_voters <= tally->successor_zone_voters) {
        tally->successor = member;
        tally->successor_zone_voters = zone_voters;
    }
}

static void consider_surplus(struct tally *tally, const struct member_view *member,
                             size_t zone_voters) {
    if (!is_staying_voter(member) || member->is_leader)
        return;
    bool is_missed_less = !tally->surplus || (member->is_up == tally->surplus->is_up
                                                  ? zone_voters > tally->surplus_zone_voters
                                                  : !member->is_up);
    if (is_missed_less) {
        tally->surplus = member;
        tally->surplus_zone_voters = zone_voters;
    }
}

static struct tally count_members(const struct member_view *members, size_t count) {
    struct tally tally = {0};
    for (const struct member_view *member = members; member < members + count; member++) {
        bool is_active = member->state == MEMBER_ACTIVE;
        bool votes = member->voter_role == VOTER_ROLE_VOTER;
        tally.voters += votes;
        tally.voters_up += votes && member->is_up;
        tally.staying_voters += is_staying_voter(member);
        tally.owners += is_active;
        tally.settled_owners += is_active && member->is_up && member->is_settled;
        size_t zone_voters = count_zone_voters(members, count, member->zone);
        consider_successor(&tally, member, zone_voters);
        consider_surplus(&tally, member, zone_voters);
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
    bool stays_away = member->down_ms >= VOTER_PATIENCE_MS || (member->is_out && !member->is_up);
    if (member->voter_role == VOTER_ROLE_VOTER && stays_away && tally->successor &&
        tally->voters >= VOTERS_MAX)
        return (struct duty){DUTY_SET_ROLE, member->id, VOTER_ROLE_STANDBY};
    return (struct duty){DUTY_NONE};
}

/* While a voter is down, its zone's count may be about to change. */
static bool evens_out_zones(const struct tally *tally) {
    return tally->voters == VOTERS_MAX && tally->voters_up == tally->voters &&
           tally->successor_zone_voters + 1 < tally->surplus_zone_voters;
}

struct duty membership_plan_next(const struct member_view *members, size_t count) {
    struct tally tally = count_members(members, count);
    for (size_t i = 0; i < count; i++) {
        struct duty duty = plan_member(&tally, &members[i]);
        if (duty.kind != DUTY_NONE)
            return duty;
    }
    if (tally.staying_voters > VOTERS_MAX && can_spare(&tally, tally.surplus))
        return (struct duty){DUTY_SET_ROLE, tally.surplus->id, VOTER_ROLE_STANDBY};
    if (tally.successor && (tally.staying_voters < VOTERS_MAX || evens_out_zones(&tally)))
        return (struct duty){DUTY_SET_ROLE, tally.successor->id, VOTER_ROLE_VOTER};
    return (struct duty){DUTY_NONE};
}
