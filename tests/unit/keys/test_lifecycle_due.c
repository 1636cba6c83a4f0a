#include "keys/records/lifecycle_due.h"
#include "src/base/clock.h"
#include "tests/unit/support/unit.h"

#define TEXT(literal) \
    { literal, sizeof(literal) - 1 }
#define DAY(number) ((number)*DAY_MS)
#define MORNING (DAY(100) + 10 * HOUR_MS)
#define ON .is_enabled = true
#define DAYS(number) ON, .expiration = EXPIRATION_DAYS, .days = (number)
#define DATE(number) ON, .expiration = EXPIRATION_DATE, .date_ms = DAY(number)
/* Pair lists. */
#define A_IS_1 "\1a\0011"
#define A_IS_2 "\1a\0012"
#define B_IS_EMPTY "\1b\0"

/* clang-format off */
static const struct {
    const char *why;
    struct lifecycle_rule rule;
    struct lifecycle_subject subject;
    uint64_t want_ms;
} cases[] = {
    {"days round up to midnight",       {DAYS(3)}, {.since_ms = MORNING},      DAY(104)},
    {"also from midnight itself",       {DAYS(3)}, {.since_ms = DAY(100)},     DAY(104)},
    {"and from just before it",         {DAYS(3)}, {.since_ms = DAY(100) - 1}, DAY(103)},
    {"the most days do not overflow",   {DAYS(LIFECYCLE_DAYS_MAX)}, {0},       DAY(1ULL << 31)},
    {"a date holds for newer objects",  {DATE(50)}, {.since_ms = MORNING},     DAY(50)},
    {"a disabled rule does nothing",    {.expiration = EXPIRATION_DAYS, .days = 1}, {0}, DUE_NEVER},

    {"a prefix matches",                {DAYS(1), .filter.prefix = TEXT("a/")}, {.key = TEXT("a/")},  DAY(2)},
    {"a shorter key does not",          {DAYS(1), .filter.prefix = TEXT("a/")}, {.key = TEXT("a")},   DUE_NEVER},
    {"nor another case",                {DAYS(1), .filter.prefix = TEXT("a/")}, {.key = TEXT("A/b")}, DUE_NEVER},
    {"other tags do not matter",        {DAYS(1), .filter.tags = TEXT(A_IS_1)}, {.tags = TEXT(A_IS_1 B_IS_EMPTY)}, DAY(2)},
    {"a tag's value does",              {DAYS(1), .filter.tags = TEXT(A_IS_1)}, {.tags = TEXT(A_IS_2)}, DUE_NEVER},
    {"an empty tag must be there too",  {DAYS(1), .filter.tags = TEXT(A_IS_1 B_IS_EMPTY)}, {.tags = TEXT(A_IS_1)}, DUE_NEVER},
    {"a size between the bounds",       {DAYS(1), .filter = {.above = {true, 4}, .below = {true, 6}}}, {.size = 5}, DAY(2)},
    {"the lower bound is outside",      {DAYS(1), .filter.above = {true, 0}}, {.size = 0}, DUE_NEVER},
    {"and so is the upper",             {DAYS(1), .filter.below = {true, 6}}, {.size = 6}, DUE_NEVER},

    {"Expiration leaves old versions",  {DATE(1)}, {.kind = SUBJECT_NONCURRENT}, DUE_NEVER},
    {"and uploads",                     {DATE(1)}, {.kind = SUBJECT_UPLOAD},     DUE_NEVER},
    {"the others leave objects",        {ON, .expiration = EXPIRATION_MARKERS, .noncurrent_days = 1, .upload_days = 1}, {0}, DUE_NEVER},
    {"noncurrent days",                 {ON, .noncurrent_days = 2}, {SUBJECT_NONCURRENT, .since_ms = MORNING}, DAY(103)},
    {"the newest two are kept",         {ON, .noncurrent_days = 2, .kept_versions = 2}, {SUBJECT_NONCURRENT, .newer_noncurrent = 1}, DUE_NEVER},
    {"the third waits for its days",    {ON, .noncurrent_days = 2, .kept_versions = 2}, {SUBJECT_NONCURRENT, .newer_noncurrent = 2}, DAY(3)},
    {"a lone marker goes at once",      {ON, .expiration = EXPIRATION_MARKERS},    {SUBJECT_MARKER, .since_ms = MORNING}, 0},
    {"unless that is turned off",       {ON, .expiration = EXPIRATION_NO_MARKERS}, {.kind = SUBJECT_MARKER}, DUE_NEVER},
    {"or when it is Days old",          {DAYS(1)},              {SUBJECT_MARKER, .since_ms = MORNING}, DAY(102)},
    {"an upload counts from its start", {ON, .upload_days = 7}, {SUBJECT_UPLOAD, .since_ms = MORNING}, DAY(108)},
};
/* clang-format on */

TEST_EACH(a_stored_rule_is_due_when_aws_says, cases) {
    struct slice text =
        lifecycle_rules_encode(&scratch, &(struct lifecycle_rules){&cases[_i].rule, .count = 1});
    struct lifecycle_rules rules;
    assert_ok(lifecycle_rules_decode(text, &scratch, &rules, &problem));
    ck_assert_msg(lifecycle_due(&rules, &cases[_i].subject).at_ms == cases[_i].want_ms, "%s",
                  cases[_i].why);
    while (text.len-- > 0)
        assert_fails(lifecycle_rules_decode(text, &scratch, &rules, &problem), ERR_CORRUPT);
}

static const struct lifecycle_rule several[] = {
    {TEXT("late"), DAYS(9), .filter.prefix = TEXT("logs/")},
    {TEXT("early"), DAYS(2), .filter.prefix = TEXT("logs/debug/")},
    {TEXT("elsewhere"), DAYS(1), .filter.prefix = TEXT("cache")},
    {TEXT("off"), .expiration = EXPIRATION_DAYS, .days = 1},
    {TEXT("uploads"), ON, .upload_days = 1},
};
static const struct lifecycle_rules several_rules = {several, .count = G_N_ELEMENTS(several)};

TEST(the_earliest_matching_rule_decides) {
    struct lifecycle_subject subject = {.key = SLICE("logs/debug/1")};
    struct lifecycle_due due = lifecycle_due(&several_rules, &subject);
    ck_assert_uint_eq(due.at_ms, DAY(3));
    assert_same_bytes(due.rule_id, SLICE("early"));
}

TEST(prefixes_are_in_order_and_only_of_rules_that_act) {
    g_autoptr(GArray) prefixes = lifecycle_prefixes(&several_rules, 1U << SUBJECT_CURRENT);
    ck_assert_uint_eq(prefixes->len, 2);
    assert_same_bytes(g_array_index(prefixes, struct slice, 0), SLICE("cache"));
    assert_same_bytes(g_array_index(prefixes, struct slice, 1), SLICE("logs/"));
    g_autoptr(GArray) none = lifecycle_prefixes(&several_rules, 1U << SUBJECT_NONCURRENT);
    ck_assert_uint_eq(none->len, 0);
}

TEST(the_stored_form_of_rules_does_not_change) {
    struct lifecycle_rule rule = {SLICE("r"), DAYS(30),
                                  .filter = {FILTER_SINGLE, .prefix = SLICE("a/")}};
    assert_same_bytes(
        lifecycle_rules_encode(&scratch, &(struct lifecycle_rules){&rule, .count = 1}),
        from_hex("01 00 01  0172 01  01 01 02612f 00 0000 0000  01 1e 00  00 00 00"));
}
