/* The access decision for IAM's users, roles and accounts, against AWS's order of evaluation. */
#include "src/iam/access/access.h"
#include "tests/unit/support/unit.h"

#define TEAM "000000000007"

enum says {
    ABSENT, /* There is no such policy. */
    SILENT,
    ALLOWS,
    DENIES,
};

/* How the bucket's policy names the caller. */
enum naming {
    BY_ITSELF, /* A user's ARN, or that of a role's session. */
    BY_ROLE,
    BY_ACCOUNT,
    BY_STAR,
    NAMINGS
};

/* A member of an account asks for an object, in its account's bucket unless that `is_foreign`. */
struct situation {
    bool is_role;
    bool is_foreign;
    enum says identity;
    enum says bucket;
    enum naming naming;
    enum says boundary;
    enum says session;
    enum says key;
    enum says holder;
};

static struct slice text_of(const char *statements) {
    struct slice text =
        slice_of(arena_printf(&scratch, "{'Version':'2012-10-17','Statement':[%s]}", statements));
    g_strdelimit((char *)text.ptr, "'", '"');
    return text;
}

/* A policy that denies also allows, so that the Deny has something to win over. */
static const char *statements_that(enum says says, const char *principal) {
    const char *action = says == SILENT ? "s3:PutObject" : "s3:GetObject";
    const char *rest = arena_printf(&scratch, "%s'Action':'%s','Resource':'*'", principal, action);
    return says == DENIES
               ? arena_printf(&scratch, "{'Effect':'Allow',%s},{'Effect':'Deny',%s}", rest, rest)
               : arena_printf(&scratch, "{'Effect':'Allow',%s}", rest);
}

static const struct policy *policy_that(enum says says) {
    const struct policy *policy = NULL;
    if (says != ABSENT)
        assert_ok(
            policy_parse_identity(text_of(statements_that(says, "")), &scratch, &policy, &problem));
    return policy;
}

static const struct policy *bucket_policy(const struct situation *situation) {
    const char *user = "arn:aws:iam::" TEAM ":user/path/bob";
    const char *names[NAMINGS] = {
        [BY_ITSELF] = situation->is_role ? "arn:aws:sts::" TEAM ":assumed-role/ci/job" : user,
        [BY_ROLE] = "arn:aws:iam::" TEAM ":role/ci",
        [BY_ACCOUNT] = "arn:aws:iam::" TEAM ":root",
        [BY_STAR] = "*",
    };
    if (situation->bucket == ABSENT)
        return NULL;
    const char *who = arena_printf(&scratch, "'Principal':{'AWS':'%s'},", names[situation->naming]);
    const struct policy *parsed;
    assert_ok(policy_parse(text_of(statements_that(situation->bucket, who)), SLICE("b"), &scratch,
                           &parsed, &problem));
    struct policy *policy = arena_new(&scratch, struct policy, 1);
    *policy = *parsed;
    policy->last_serial = 9;
    return policy;
}

static enum access_decision decide(const struct situation *situation, enum policy_kind *denied_by) {
    const struct policy *own = policy_that(situation->identity);
    const struct policy *of_session = policy_that(situation->session);
    const struct policy *of_holder = policy_that(situation->holder);
    struct account_holder holder = {SLICE("team#6"),
                                    {.serial = 6, .account = 7},
                                    .identity = {&of_holder, .count = of_holder != NULL}};
    struct request_context context = {.aliases = {SLICE(TEAM), false, SLICE("team"),
                                                  situation->is_role ? SLICE("job") : NO_SLICE}};
    struct access_request request = {
        .action = ACTION_GET_OBJECT,
        .user = situation->is_role ? SLICE("role/" TEAM ":ci#8") : SLICE(TEAM ":bob#8"),
        .traits = {.serial = 8, .is_member = true},
        .identity = {&own, own != NULL, policy_that(situation->key),
                     policy_that(situation->boundary), &of_session, of_session != NULL, &holder},
        .bucket_name = SLICE("b"),
        .bucket =
            &(struct bucket_record){.owner = situation->is_foreign ? SLICE("ann#1") : holder.id},
        .policy = bucket_policy(situation),
        .key = SLICE("k"),
        .request_context = &context,
        .steps_left = &(uint64_t){UINT64_MAX},
        .denied_by = denied_by,
    };
    return access_decide(&request);
}

#define YES ACCESS_ALLOW, POLICY_OF_BUCKET
#define NO(kind) ACCESS_IMPLICIT_DENY, POLICY_OF_##kind
#define DENIED(kind) ACCESS_EXPLICIT_DENY, POLICY_OF_##kind

/* The rows follow "Policy evaluation logic" in AWS's IAM guide, and its table of how a resource's
 * policy meets a boundary and a session policy. */
/* clang-format off */
static const struct {
    const char *why;
    enum access_decision want;
    enum policy_kind denied_by;
    struct situation situation;
} rows[] = {
    {"nothing is allowed by default", NO(IDENTITY), {.identity = SILENT}},
    {"an identity policy allows", YES, {.identity = ALLOWS}},
    {"a Deny of the identity wins", DENIED(IDENTITY), {.identity = DENIES, .bucket = ALLOWS}},
    {"a Deny of the bucket wins", DENIED(BUCKET), {.identity = ALLOWS, .bucket = DENIES}},
    {"so does its Deny of the account", DENIED(BUCKET), {.identity = ALLOWS, .bucket = DENIES, .naming = BY_ACCOUNT}},
    {"a Deny of the boundary wins", DENIED(BOUNDARY), {.bucket = ALLOWS, .boundary = DENIES}},
    {"a Deny of the session wins", DENIED(SESSION), {.is_role = true, .bucket = ALLOWS, .session = DENIES}},
    {"a Deny of the holder wins", DENIED(HOLDER), {.identity = ALLOWS, .holder = DENIES}},
    {"the bucket alone allows a user", YES, {.bucket = ALLOWS}},
    {"naming the account only delegates", NO(IDENTITY), {.bucket = ALLOWS, .naming = BY_ACCOUNT}},
    {"a boundary gives nothing", NO(IDENTITY), {.boundary = ALLOWS}},
    {"a boundary narrows", NO(BOUNDARY), {.identity = ALLOWS, .boundary = SILENT}},
    {"but not what names the user", YES, {.bucket = ALLOWS, .boundary = SILENT}},
    {"a session policy gives nothing", NO(IDENTITY), {.is_role = true, .session = ALLOWS}},
    {"a session policy narrows", NO(SESSION), {.is_role = true, .identity = ALLOWS, .session = SILENT}},
    {"also what names the role", NO(SESSION), {.is_role = true, .bucket = ALLOWS, .naming = BY_ROLE, .session = SILENT}},
    {"as a boundary does", NO(BOUNDARY), {.is_role = true, .bucket = ALLOWS, .naming = BY_ROLE, .boundary = SILENT}},
    {"neither narrows what names the session", YES, {.is_role = true, .bucket = ALLOWS, .boundary = SILENT, .session = SILENT}},
    {"a key's policy narrows everything", NO(KEY), {.bucket = ALLOWS, .key = SILENT}},
    {"across accounts the identity is not enough", NO(HOLDER), {.is_foreign = true, .identity = ALLOWS}},
    {"nor is the bucket", NO(IDENTITY), {.is_foreign = true, .bucket = ALLOWS}},
    {"both together are", YES, {.is_foreign = true, .identity = ALLOWS, .bucket = ALLOWS, .naming = BY_ACCOUNT}},
    {"and there a boundary always narrows", NO(BOUNDARY), {.is_foreign = true, .identity = ALLOWS, .bucket = ALLOWS, .boundary = SILENT}},
};
/* clang-format on */

TEST_EACH(members_are_decided_in_the_order_of_aws, rows) {
    enum policy_kind denied_by = POLICY_OF_BUCKET;
    ck_assert_msg(decide(&rows[_i].situation, &denied_by) == rows[_i].want, "%s", rows[_i].why);
    ck_assert_msg(denied_by == rows[_i].denied_by, "%s", rows[_i].why);
}

static enum says any_saying(void) {
    /* A Deny ends most decisions, so it is the rarest. */
    return any_below(10) ? any_below(DENIES) : DENIES;
}

static struct situation any_situation(void) {
    struct situation situation = {.is_role = any_below(2), .is_foreign = any_below(2)};
    enum says *sayings[] = {&situation.identity, &situation.bucket, &situation.boundary,
                            &situation.session,  &situation.key,    &situation.holder};
    for (size_t i = 0; i < G_N_ELEMENTS(sayings); i++)
        *sayings[i] = any_saying();
    situation.naming = any_below(NAMINGS);
    if (!situation.is_role && situation.naming == BY_ROLE)
        situation.naming = BY_ITSELF;
    return situation;
}

static bool allows(struct situation situation) {
    return decide(&situation, NULL) == ACCESS_ALLOW;
}

enum {
    SITUATIONS = 1500
};

TEST(a_deny_always_wins) {
    size_t allowed = 0;
    for (int i = 0; i < SITUATIONS; i++) {
        struct situation situation = any_situation();
        enum says *sayings[] = {&situation.identity, &situation.bucket, &situation.boundary,
                                &situation.session,  &situation.key,    &situation.holder};
        allowed += allows(situation);
        *sayings[any_below(G_N_ELEMENTS(sayings))] = DENIES;
        ck_assert_int_eq(decide(&situation, NULL), ACCESS_EXPLICIT_DENY);
        arena_release(&scratch);
    }
    ck_assert_uint_gt(allowed, SITUATIONS / 50);
}

TEST(a_session_a_boundary_or_a_key_never_widens) {
    size_t narrowed = 0;
    for (int i = 0; i < SITUATIONS; i++) {
        struct situation without = any_situation();
        bool is_allowed = allows(without);
        enum says *limits[] = {&without.session, &without.boundary, &without.key};
        *limits[any_below(G_N_ELEMENTS(limits))] = ABSENT;
        ck_assert(!is_allowed || allows(without));
        narrowed += !is_allowed && allows(without);
        arena_release(&scratch);
    }
    ck_assert_uint_gt(narrowed, SITUATIONS / 100);
}

TEST(a_member_gets_into_no_foreign_bucket_by_its_own_policies) {
    for (int i = 0; i < SITUATIONS; i++) {
        struct situation situation = any_situation();
        situation.is_foreign = true;
        ck_assert(!allows(situation) ||
                  (situation.identity == ALLOWS &&
                   (situation.bucket == ALLOWS || situation.holder == ALLOWS)));
        arena_release(&scratch);
    }
}
