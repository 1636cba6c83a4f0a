/* Which nodes own a chunk, and the roster that says who there is. */
#include "src/placement/placement.h"
#include "tests/unit/support/unit.h"

enum {
    SAMPLES = 10000,
    /* Four standard deviations. The chunks are always the same, so no run can be unlucky. */
    TOLERANCE = SAMPLES / 50,
};

/* Member i has the id i + 1. */
static struct roster *roster_of(size_t count, size_t copies) {
    struct roster *roster = arena_new(&scratch, struct roster, 1);
    roster->copies = copies;
    roster->count = count;
    for (size_t i = 0; i < count; i++)
        roster->members[i] = (struct member){i + 1, MEMBER_ACTIVE, 1, .address = "a:1"};
    return roster;
}

static member_mask owners_of_sample(const struct roster *roster, uint32_t sample) {
    struct sha256 sha = sha256_of(noise(sample, 8));
    return placement_owners(roster, &sha);
}

static size_t count_owned(const struct roster *roster, size_t position) {
    size_t owned = 0;
    for (uint32_t sample = 0; sample < SAMPLES; sample++)
        owned += (owners_of_sample(roster, sample) & MEMBER_BIT(position)) != 0;
    return owned;
}

static void assert_near(size_t got, size_t wanted) {
    ck_assert_msg(got + TOLERANCE >= wanted && got <= wanted + TOLERANCE, "%zu is far from %zu",
                  got, wanted);
}

TEST(a_member_ranks_first_in_proportion_to_its_weight) {
    struct roster *roster = roster_of(4, 1);
    for (size_t i = 0; i < 4; i++)
        roster->members[i].weight = 100 * (i + 1);
    for (size_t i = 0; i < 4; i++)
        assert_near(count_owned(roster, i), SAMPLES * (i + 1) / 10);
}

TEST(each_of_six_nodes_owns_half_of_the_chunks) {
    for (size_t i = 0; i < 6; i++)
        assert_near(count_owned(roster_of(6, 3), i), SAMPLES / 2);
}

TEST(a_join_moves_only_the_copies_that_the_newcomer_gains) {
    const struct roster *before = roster_of(5, 3);
    const struct roster *after = roster_of(6, 3);
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        member_mask owners = owners_of_sample(after, sample);
        member_mask gained = owners & ~owners_of_sample(before, sample);
        if (member_count(owners) != 3 || gained & ~MEMBER_BIT(5))
            ck_abort_msg("chunk %u moved between old members", sample);
    }
}

/* The members after it move up in the roster, which must not change their scores. */
TEST(a_removal_moves_only_the_copies_that_the_leaver_had) {
    const struct roster *before = roster_of(6, 3);
    struct roster *after = roster_of(6, 3);
    roster_drop(after, &after->members[0]);
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        member_mask owners = owners_of_sample(after, sample) << 1;
        member_mask lost = owners_of_sample(before, sample) & ~owners;
        if (member_count(owners) != 3 || lost & ~MEMBER_BIT(0))
            ck_abort_msg("chunk %u moved between members that stay", sample);
    }
}

static const enum member_state idle_states[] = {MEMBER_JOINING, MEMBER_DRAINING, MEMBER_LEAVING};

TEST_EACH(only_an_active_member_owns_chunks_or_counts_for_a_quorum, idle_states) {
    struct roster *roster = roster_of(4, 4);
    roster->members[1].state = idle_states[_i];
    ck_assert_uint_eq(count_owned(roster, 1), 0);
    ck_assert_uint_eq(count_owned(roster, 3), SAMPLES);
    ck_assert_uint_eq(placement_owner_count(roster), 3);
    ck_assert_uint_eq(placement_quorum(roster), 2);
}

static const struct {
    size_t nodes;
    size_t copies;
    size_t owners;
    size_t quorum;
} quorums[] = {
    {1, 3, 1, 1}, {2, 3, 2, 2}, {3, 3, 3, 2}, {6, 3, 3, 2},           {3, 2, 2, 2},
    {6, 4, 4, 3}, {6, 5, 5, 3}, {6, 7, 6, 4}, {MEMBERS_MAX, 7, 7, 4},
};

TEST_EACH(a_quorum_is_a_majority_of_the_owners, quorums) {
    const struct roster *roster = roster_of(quorums[_i].nodes, quorums[_i].copies);
    ck_assert_uint_eq(placement_owner_count(roster), quorums[_i].owners);
    ck_assert_uint_eq(member_count(owners_of_sample(roster, 0)), quorums[_i].owners);
    ck_assert_uint_eq(placement_quorum(roster), quorums[_i].quorum);
}

/* --copies takes no less than 2. */
TEST(one_copy_is_never_a_quorum_among_two_or_more_nodes) {
    for (size_t nodes = 2; nodes <= MEMBERS_MAX; nodes++)
        for (size_t copies = 2; copies <= COPIES_MAX; copies++)
            ck_assert_uint_ge(placement_quorum(roster_of(nodes, copies)), 2);
}

TEST(the_next_of_the_ranking_stands_in_for_one_that_is_skipped) {
    struct ranking ranking = {4, .positions = {63, 0, 2, 1}};
    ck_assert_uint_eq(ranking_first(&ranking, 2, 0), MEMBER_BIT(63) | MEMBER_BIT(0));
    ck_assert_uint_eq(ranking_first(&ranking, 2, MEMBER_BIT(0)), MEMBER_BIT(63) | MEMBER_BIT(2));
    ck_assert_uint_eq(ranking_first(&ranking, 3, ~MEMBER_BIT(1)), MEMBER_BIT(1));
}

/* Each letter names a member's zone. */
static struct roster *roster_in_zones(const char *zones, size_t copies) {
    struct roster *roster = roster_of(strlen(zones), copies);
    for (size_t i = 0; i < roster->count; i++) {
        roster->members[i].zone[0] = zones[i];
        roster->members[i].weight = zones[i] == 'a' ? 10 : 1;
    }
    return roster;
}

static struct ranking rank_sample(const struct roster *roster, uint32_t sample) {
    struct sha256 sha = sha256_of(noise(sample, 8));
    struct ranking ranking;
    placement_rank(roster, &sha, &ranking);
    return ranking;
}

static member_mask members_in(const struct roster *roster, char zone) {
    member_mask members = 0;
    for (size_t i = 0; i < roster->count; i++)
        members |= roster->members[i].zone[0] == zone ? MEMBER_BIT(i) : 0;
    return members;
}

static const struct {
    const char *zones;
    size_t copies;
} zonings[] = {
    {"abc", 3},       {"aabbcc", 2},    {"aabbcc", 3},       {"aaaaaabc", 3},
    {"aaabbbccc", 4}, {"aaabbbccc", 5}, {"aaaabbccdeff", 3}, {"aaaaabbbbbccccc", 7},
};

TEST_EACH(no_zone_holds_a_quorum_of_the_owners, zonings) {
    const struct roster *roster = roster_in_zones(zonings[_i].zones, zonings[_i].copies);
    for (uint32_t sample = 0; sample < 500; sample++)
        for (const char *zone = zonings[_i].zones; *zone; zone++)
            ck_assert_uint_lt(
                member_count(owners_of_sample(roster, sample) & members_in(roster, *zone)),
                placement_quorum(roster));
}

TEST_EACH(stand_ins_spread_as_evenly_as_the_members_that_are_left_allow, zonings) {
    const struct roster *roster = roster_in_zones(zonings[_i].zones, zonings[_i].copies);
    for (uint32_t sample = 0; sample < 500; sample++) {
        struct ranking ranking = rank_sample(roster, sample);
        member_mask skipped = any_below(MEMBER_BIT(roster->count));
        member_mask chosen = ranking_first(&ranking, roster->copies, skipped);
        ck_assert_uint_eq(member_count(chosen),
                          MIN(roster->copies, roster->count - member_count(skipped)));
        ck_assert(!(chosen & skipped));
        ck_assert(!(ranking_first(&ranking, roster->copies, 0) & ~skipped & ~chosen));
        size_t most = 0;
        size_t least_with_spare = MEMBERS_MAX;
        for (const char *zone = zonings[_i].zones; *zone; zone++) {
            member_mask members = members_in(roster, *zone);
            most = MAX(most, member_count(chosen & members));
            if (members & ~chosen & ~skipped)
                least_with_spare = MIN(least_with_spare, member_count(chosen & members));
        }
        ck_assert_uint_le(most, least_with_spare + 1);
    }
}

TEST(two_zones_change_no_ranking) {
    const struct roster *zoned = roster_in_zones("bbbccc", 3);
    for (uint32_t sample = 0; sample < 100; sample++)
        ck_assert_mem_eq(rank_sample(zoned, sample).positions,
                         rank_sample(roster_of(6, 3), sample).positions, 6);
}

static const struct {
    const char *zones;
    member_mask heirs; /* Those that may take the place of member 0. */
} absences[] = {{"bbbbb", 0x1e}, {"bbccdd", 0x02}, {"bccdd", 0x1e}, {"bcd", 0}};

TEST_EACH(a_member_that_is_out_owns_only_what_no_other_can, absences) {
    const struct roster *before = roster_in_zones(absences[_i].zones, 3);
    struct roster *after = roster_in_zones(absences[_i].zones, 3);
    after->members[0].is_out = true;
    for (uint32_t sample = 0; sample < 500; sample++) {
        ck_assert_uint_eq(rank_sample(after, sample).positions[after->count - 1], 0);
        member_mask old = owners_of_sample(before, sample);
        member_mask new = owners_of_sample(after, sample);
        ck_assert_uint_eq(member_count(new), 3);
        ck_assert(!(old & ~new & ~MEMBER_BIT(0)) && !(new & ~old & ~absences[_i].heirs));
        ck_assert(!(new &MEMBER_BIT(0)) == (absences[_i].heirs != 0));
    }
}

/* Nodes that disagreed on these would hand chunks back and forth for ever. */
static const struct {
    const char *chunk;
    uint64_t last_weight;
    uint8_t positions[5];
} rankings[] = {
    {"", 1, {1, 4, 0, 3, 2}},      {"a", 1, {2, 3, 4, 1, 0}}, {"abc", 1, {4, 0, 3, 2, 1}},
    {"chunk", 1, {4, 3, 2, 1, 0}}, {"", 3, {4, 1, 0, 3, 2}},  {"a", 3, {4, 2, 3, 1, 0}},
    {"a", 1000, {4, 2, 3, 1, 0}},
};

TEST_EACH(the_ranking_of_a_chunk_never_changes, rankings) {
    struct roster *roster = roster_of(5, 3);
    roster->members[4].weight = rankings[_i].last_weight;
    struct sha256 sha = sha256_of(slice_of(rankings[_i].chunk));
    struct ranking ranking;
    placement_rank(roster, &sha, &ranking);
    ck_assert_uint_eq(ranking.count, 5);
    ck_assert_mem_eq(ranking.positions, rankings[_i].positions, 5);
}

static bool try_decode(struct slice value, struct roster *out) {
    return roster_decode((struct row){value, 300}, out, &problem);
}

TEST(the_largest_roster_decodes_as_it_was_encoded) {
    struct roster *roster = roster_of(MEMBERS_MAX, COPIES_MAX);
    memset(roster->members[0].address, 'a', MEMBER_ADDRESS_SIZE - 1);
    struct slice value = roster_encode(&scratch, roster);
    struct roster *decoded = roster_of(0, 0);
    assert_ok(try_decode(value, decoded));
    ck_assert_uint_eq(decoded->versionstamp, 300);
    assert_same_bytes(roster_encode(&scratch, decoded), value);
}

TEST(an_absent_roster_is_empty) {
    struct roster *roster = roster_of(2, 3);
    assert_ok(roster_decode((struct row){0}, roster, &problem));
    ck_assert(roster->count == 0 && roster->versionstamp == VERSIONSTAMP_ABSENT);
}

static const struct {
    const char *why;
    const char *hex;
} bad_rosters[] = {
    {"a newer version", "02 03 01 0000000000000009 01 01 00"},
    {"no copies", "01 00 01 0000000000000009 01 01 00"},
    {"too many copies", "01 08 01 0000000000000009 01 01 00"},
    {"the id 0", "01 03 01 0000000000000000 01 01 00"},
    {"an unknown state", "01 03 01 0000000000000009 04 01 00"},
    {"no weight", "01 03 01 0000000000000009 01 00 00"},
    {"a surplus byte", "01 03 01 0000000000000009 01 01 00 00"},
};

TEST_EACH(a_roster_with_a_bad_field_is_refused, bad_rosters) {
    struct roster *roster = roster_of(0, 0);
    assert_ok(try_decode(from_hex("01 03 01 0000000000000009 01 01 00"), roster));
    ck_assert_msg(!try_decode(from_hex(bad_rosters[_i].hex), roster), "%s", bad_rosters[_i].why);
    ck_assert_int_eq(problem.code, ERR_CORRUPT);
}

TEST(a_roster_that_is_cut_short_is_refused) {
    struct roster *roster = roster_of(2, 3);
    struct slice value = roster_encode(&scratch, roster);
    for (size_t len = 0; len < value.len; len++)
        assert_fails(try_decode(slice_head(value, len), roster), ERR_CORRUPT);
}

TEST(a_roster_that_would_not_fit_in_memory_is_refused) {
    struct roster *roster = roster_of(1, 3);
    GString *crowded = value_begin();
    codec_put_varint(crowded, 3);
    codec_put_varint(crowded, MEMBERS_MAX + 1);
    for (size_t i = 0; i <= MEMBERS_MAX; i++)
        member_put(crowded, &roster->members[0]);
    assert_fails(try_decode(arena_take(&scratch, crowded), roster), ERR_CORRUPT);

    GString *wordy = g_string_new(NULL);
    slice_append(wordy, from_hex("01 03 01 0000000000000009 01 01"));
    codec_put_bytes(wordy, slice_of(arena_printf(&scratch, "%*s", MEMBER_ADDRESS_SIZE, "a:1")));
    assert_fails(try_decode(arena_take(&scratch, wordy), roster), ERR_CORRUPT);
}
