#include "src/iam/access/policy.h"
#include "tests/unit/support/unit.h"

/* Policies are written with single quotes here. */
static bool parse(const char *text, const struct policy **out) {
    struct slice json = arena_copy(&scratch, slice_of(text));
    g_strdelimit((char *)json.ptr, "'", '"');
    return policy_parse(json, SLICE("b"), &scratch, out, &problem);
}

#define POLICY(statements) "{'Version':'2012-10-17','Statement':" statements "}"
#define ALLOW(elements) POLICY("{'Effect':'Allow'," elements "}")
#define WHO(principal) ALLOW("'Principal':" principal ",'Action':'*','Resource':'*'")
#define WHAT(action) ALLOW("'Principal':'*'," action ",'Resource':'*'")
#define WHERE(resource) ALLOW("'Principal':'*','Action':'*'," resource)
#define IN(path) WHERE("'Resource':'arn:aws:s3:::" path "'")
#define WHEN(condition) WHAT("'Action':'*','Condition':{" condition "}")
#define ALLOW_BUT(elements) \
    POLICY("[{'Effect':'Allow','Principal':'*','Action':'*','Resource':'*'}," \
           "{'Effect':'Deny','Action':'*'," elements "}]")

/* Each asks for s3:GetObject. */
static const struct {
    const char *policy;
    const char *user;
    const char *key;
    bool is_allowed;
} reads[] = {
    {"\xef\xbb\xbf\r\n" WHO("'*'") "\r\n", NULL, "k", true},
    {WHO("{'AWS':['cat','arn:aws:iam::bob:root']}"), "bob", "k", true},
    {WHO("{'AWS':'arn:aws:iam:::user/bob'}"), "bob", "k", true},
    {WHO("{'AWS':'arn:aws:iam::ann:user/staff/bob'}"), "ann", "k", false},
    {WHO("{'CanonicalUser':'bob'}"), "bob", "k", true},
    {WHO("{'AWS':'bob'}"), NULL, "k", false},
    {ALLOW_BUT("'NotPrincipal':{'AWS':'bob'},'Resource':'*'"), "bob", "k", true},
    {ALLOW_BUT("'NotPrincipal':{'AWS':'bob'},'Resource':'*'"), NULL, "k", false},
    {WHAT("'Action':'S3:get*T'"), "bob", "k", true},
    {WHAT("'Action':['s3:GetObjectTorrent','s3:GetObjectVersion']"), "bob", "k", false},
    {WHAT("'NotAction':'s3:Put*'"), "bob", "k", true},
    {WHAT("'NotAction':'s3:Get*'"), "bob", "k", false},
    {IN("b"), "bob", "k", false},
    {IN("b/*/*.jpg"), "bob", "a/b.jpg/c.jpg", true},
    {IN("b/*.jpg"), "bob", "a.JPG", false},
    {IN("b/?"), "bob", "é", true},
    {IN("b/??"), "bob", "é", false},
    {IN("b/${*}"), "bob", "k", false},
    {IN("b/${*}"), "bob", "*", true},
    {IN("b/${aws:username}/*"), "bob", "bob/k", true},
    {IN("b/${aws:username}/*"), "b*", "bob/k", false},
    {IN("b/${aws:username}*"), NULL, "k", false},
    {IN("b/${aws:userid}"), NULL, "anonymous", true},
    {WHERE("'NotResource':'arn:aws:s3:::b/secret*'"), "bob", "secrets", false},
    {WHERE("'NotResource':'arn:aws:s3:::b/secret*'"), "bob", "k", true},
    /* Without a key: could any be allowed? */
    {IN("b/a/*"), "bob", NULL, true},
    {IN("b"), "bob", NULL, false},
    {ALLOW_BUT("'Principal':'*','Resource':'arn:aws:s3:::b/a*'"), "bob", NULL, true},
    {ALLOW_BUT("'Principal':'*','Resource':'arn:aws:s3:::b/*'"), "bob", NULL, false},
    {ALLOW_BUT("'Principal':'*','NotResource':'arn:aws:s3:::b/a'"), "bob", NULL, true},
};

static bool allows(const char *text, const char *user, const char *key,
                   const struct request_context *request_context) {
    const struct policy *policy;
    assert_ok(parse(text, &policy));
    struct matcher matcher = {slice_of(user), .steps_left = UINT64_MAX};
    return policy_evaluate(policy, &matcher, ACTION_GET_OBJECT, slice_of(key), request_context,
                           &(unsigned){0}) == ACCESS_ALLOW;
}

TEST_EACH(principals_actions_and_resources_match, reads) {
    struct request_context context = {0};
    context.values[CONTEXT_USER_NAME] = slice_of(reads[_i].user);
    context.values[CONTEXT_USER_ID] = slice_of(reads[_i].user ? reads[_i].user : ANONYMOUS_ID);
    bool is_allowed = allows(reads[_i].policy, reads[_i].user, reads[_i].key, &context);
    ck_assert_msg(is_allowed == reads[_i].is_allowed, "%s", reads[_i].policy);
}

#define TAGS "\1a\1x\1b\1y"
static const struct {
    const char *policy;
    const char *value;
    enum context_key context_key;
    bool holds;
} tests[] = {
    {WHEN("'StringEquals':{'S3:Prefix':['a','b']}"), "b", CONTEXT_PREFIX, true},
    {WHEN("'StringEquals':{'s3:prefix':'*'}"), "b", CONTEXT_PREFIX, false},
    {WHEN("'StringEquals':{'s3:prefix':''}"), "", CONTEXT_PREFIX, true},
    {WHEN("'StringEquals':{'s3:prefix':'a','s3:delimiter':'/'}"), "a", CONTEXT_PREFIX, false},
    {WHEN("'StringEqualsIgnoreCase':{'s3:prefix':'a'}"), "A", CONTEXT_PREFIX, true},
    {WHEN("'StringNotEquals':{'s3:prefix':['a','b']}"), "b", CONTEXT_PREFIX, false},
    {WHEN("'StringNotEquals':{'s3:prefix':'a'}"), NULL, CONTEXT_PREFIX, true},
    {WHEN("'StringLike':{'s3:prefix':'*'}"), NULL, CONTEXT_PREFIX, false},
    {WHEN("'StringLikeIfExists':{'s3:prefix':'a*'}"), NULL, CONTEXT_PREFIX, true},
    {WHEN("'StringLikeIfExists':{'s3:prefix':'a*'}"), "b", CONTEXT_PREFIX, false},
    {WHEN("'NumericLessThanEquals':{'s3:max-keys':10}"), "010", CONTEXT_MAX_KEYS, true},
    {WHEN("'NumericLessThan':{'s3:max-keys':'10'}"), "10", CONTEXT_MAX_KEYS, false},
    {WHEN("'NumericLessThan':{'s3:max-keys':'10'}"), "", CONTEXT_MAX_KEYS, false},
    {WHEN("'DateLessThan':{'aws:CurrentTime':'2030-01-02'}"), "2030-01-01T23:59:59Z",
     CONTEXT_CURRENT_TIME, true},
    {WHEN("'DateEquals':{'aws:EpochTime':'1970-01-01T01:01:00+01:00'}"), "60", CONTEXT_EPOCH_TIME,
     true},
    {WHEN("'Bool':{'aws:SecureTransport':false}"), "false", CONTEXT_SECURE_TRANSPORT, true},
    {WHEN("'Bool':{'aws:SecureTransport':'true'}"), "false", CONTEXT_SECURE_TRANSPORT, false},
    {WHEN("'IpAddress':{'aws:SourceIp':'10.1.0.0/17'}"), "::ffff:10.1.127.1", CONTEXT_SOURCE_IP,
     true},
    {WHEN("'IpAddress':{'aws:SourceIp':'10.1.0.0/17'}"), "10.1.128.1", CONTEXT_SOURCE_IP, false},
    {WHEN("'IpAddress':{'aws:SourceIp':'::/0'}"), "10.1.1.1", CONTEXT_SOURCE_IP, false},
    {WHEN("'NotIpAddress':{'aws:SourceIp':'2001:db8::/32'}"), "2001:db8::1", CONTEXT_SOURCE_IP,
     false},
    {WHEN("'ArnLike':{'aws:PrincipalArn':'arn:aws:iam:::user/b*'}"), "arn:aws:iam::bob:root",
     CONTEXT_PRINCIPAL_ARN, true},
    {WHEN("'Null':{'s3:x-amz-acl':true}"), NULL, CONTEXT_ACL, true},
    {WHEN("'Null':{'s3:x-amz-acl':true}"), "private", CONTEXT_ACL, false},
    {WHEN("'Null':{'s3:RequestObjectTagKeys':false}"), "", CONTEXT_REQUEST_TAG_KEYS, false},
    {WHEN("'StringEquals':{'s3:ExistingObjectTag/b':'y'}"), TAGS, CONTEXT_EXISTING_TAG, true},
    {WHEN("'StringEquals':{'s3:ExistingObjectTag/a':'y'}"), TAGS, CONTEXT_EXISTING_TAG, false},
    {WHEN("'ForAnyValue:StringEquals':{'s3:RequestObjectTagKeys':'b'}"), TAGS,
     CONTEXT_REQUEST_TAG_KEYS, true},
    {WHEN("'ForAnyValue:StringNotEquals':{'s3:RequestObjectTagKeys':'b'}"), NULL,
     CONTEXT_REQUEST_TAG_KEYS, false},
    {WHEN("'ForAllValues:StringEquals':{'s3:RequestObjectTagKeys':'b'}"), TAGS,
     CONTEXT_REQUEST_TAG_KEYS, false},
    {WHEN("'ForAllValues:StringEquals':{'s3:RequestObjectTagKeys':'b'}"), NULL,
     CONTEXT_REQUEST_TAG_KEYS, true},
};

TEST_EACH(a_condition_holds_or_not, tests) {
    struct request_context request_context = {0};
    request_context.values[tests[_i].context_key] = slice_of(tests[_i].value);
    ck_assert_msg(allows(tests[_i].policy, "bob", "k", &request_context) == tests[_i].holds, "%s",
                  tests[_i].policy);
}

TEST(a_pending_fact_favours_the_caller) {
    struct request_context request_context = {.pending = CONTEXT_KEYS_OF_ATTRIBUTES};
    const char *denial =
        ALLOW_BUT("'Principal':'*','Resource':'*','Condition':{'Null':{'s3:x-amz-acl':true}}");
    ck_assert(allows(WHEN("'Null':{'s3:x-amz-acl':false}"), "bob", "k", &request_context));
    ck_assert(allows(denial, "bob", "k", &request_context));
    ck_assert(!allows(denial, "bob", "k", &(struct request_context){0}));
}

static const struct {
    const char *policy;
    const char *named;
} refusals[] = {
    {"", "not JSON"},
    {"[]", "JSON object"},
    {"{'Statement':[],'Statement':[]}", "duplicate"},
    {POLICY("[]"), "needs a Statement"},
    {"{'Version':'2024-01-01'}", "Version"},
    {"{'Statements':[]}", "Statements"},
    {POLICY("{'Effect':'allow'}"), "Effect"},
    {ALLOW("'Action':'*','Resource':'*'"), "Principal"},
    {ALLOW("'NotPrincipal':'bob','Action':'*','Resource':'*'"), "only with Deny"},
    {WHO("{'Service':'logging'}"), "Service"},
    {WHO("{}"), "needs AWS"},
    {WHO("{'AWS':'arn:aws:iam::ann:group/g'}"), "group/g"},
    {WHO("{'AWS':'b*'}"), "b*"},
    {WHAT("'Action':'s3:GetObjects'"), "s3:GetObjects"},
    {WHAT("'Action':[]"), "Action"},
    {WHAT("'Action':'*','NotAction':'*'"), "either"},
    {WHAT("'Action':'*','Conditions':{}"), "Conditions"},
    {WHERE("'Resource':'b/*'"), "arn:aws:s3:::"},
    {IN("bb/*"), "not in this bucket"},
    {IN("b/${s3:prefix}"), "s3:prefix"},
    {"{'Statement':{'Effect':'Deny','Principal':'*','Action':'*','Resource':'arn:aws:s3:::b/"
     "${aws:userid}'}}",
     "2012-10-17"},
    {WHEN("'StringIs':{'s3:prefix':'a'}"), "StringIs"},
    {WHEN("'NullIfExists':{'s3:prefix':true}"), "NullIfExists"},
    {WHEN("'StringEquals':{'aws:SourceVpc':'a'}"), "aws:SourceVpc"},
    {WHEN("'StringEquals':{'s3:ExistingObjectTag/':'a'}"), "ExistingObjectTag/"},
    {WHEN("'StringEquals':{'s3:prefix':[]}"), "needs a value"},
    {WHEN("'StringEquals':{'s3:prefix':null}"), "values of s3:prefix"},
    {WHEN("'StringEquals':'a'"), "condition keys"},
    {WHEN("'IpAddress':{'aws:SourceIp':'10.0.0.0/33'}"), "/33"},
    {WHEN("'DateEquals':{'aws:CurrentTime':'soon'}"), "soon"},
    {WHEN("'Bool':{'aws:SecureTransport':'yes'}"), "yes"},
    {WHAT("'Action':'s3:DeleteObject','Condition':{'Null':{'s3:ExistingObjectTag/a':true}}"),
     "does not apply"},
};

TEST_EACH(what_is_not_understood_is_refused_by_name, refusals) {
    const struct policy *policy;
    assert_fails(parse(refusals[_i].policy, &policy), ERR_MALFORMED_POLICY);
    ck_assert_msg(strstr(problem.detail, refusals[_i].named), "%s", problem.detail);
}

static const struct {
    const char *policy;
    bool is_public;
} audiences[] = {
    {WHO("'*'"), true},
    {WHO("'bob'"), false},
    {WHEN("'IpAddress':{'aws:SourceIp':'10.0.0.0/8'}"), false},
    {WHEN("'IpAddress':{'aws:SourceIp':['10.0.0.0/8','0.0.0.0/1']}"), true},
    {WHEN("'NotIpAddress':{'aws:SourceIp':'10.0.0.0/8'}"), true},
    {WHEN("'StringEquals':{'aws:Referer':'a'}"), true},
    {WHEN("'StringEquals':{'aws:userid':'bob'}"), false},
    {WHEN("'StringEquals':{'aws:userid':'anonymous'}"), true},
    {WHEN("'StringLike':{'aws:userid':'b*'}"), true},
    {WHEN("'StringEqualsIfExists':{'aws:username':'bob'}"), true},
};

TEST_EACH(a_policy_is_public_unless_it_names_its_callers, audiences) {
    const struct policy *policy;
    assert_ok(parse(audiences[_i].policy, &policy));
    ck_assert_msg(policy->is_public == audiences[_i].is_public, "%s", audiences[_i].policy);
}

TEST(wildcards_match_as_glib_has_them) {
    for (int round = 0; round < 5000; round++) {
        char pattern[8] = "";
        char text[8] = "";
        for (size_t i = 0, len = any_below(sizeof pattern); i < len; i++)
            pattern[i] = "ab*?"[any_below(4)];
        for (size_t i = 0, len = any_below(sizeof text); i < len; i++)
            text[i] = "ab"[any_below(2)];
        struct pattern parsed = pattern_of(&scratch, slice_of(pattern), PATTERN_WILDCARDS);
        ck_assert_msg(pattern_matches(parsed, slice_of(text), PLAIN_MATCHER) ==
                          g_pattern_match_simple(pattern, text),
                      "%s on %s", pattern, text);
    }
}

/* By trying every split, this would never end. */
TEST(many_wildcards_do_not_multiply) {
    g_autofree char *text = g_strnfill(1000, 'a');
    g_autoptr(GString) runs = g_string_new(NULL);
    for (int i = 0; i < 200; i++)
        g_string_append(runs, "*a");
    g_string_append_c(runs, 'b');
    struct pattern pattern = pattern_of(&scratch, slice_of_string(runs), PATTERN_WILDCARDS);
    ck_assert(!pattern_matches(pattern, slice_of(text), PLAIN_MATCHER));
}
