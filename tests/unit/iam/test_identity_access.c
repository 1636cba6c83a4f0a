/* How the policies of a user and of its key combine with what a bucket allows. */
#include "src/iam/access/access.h"
#include "src/iam/access/minio/minio_policy.h"
#include "tests/unit/support/unit.h"

#define ON(effect, action, path) \
    "{'Effect':'" effect "','Action':'" action "','Resource':'arn:aws:s3:::" path "'}"
#define WHEN(effect, condition) \
    "{'Effect':'" effect "','Action':'s3:*','Resource':'*','Condition':{" condition "}}"
#define ALL ON("Allow", "s3:*", "*")
#define NONE ON("Deny", "s3:*", "*")
#define WRITES ON("Allow", "s3:PutObject", "*")
#define FOR_ALL(effect) "{'Effect':'" effect "','Principal':'*','Action':'*','Resource':'*'}"

#define GET ACTION_GET_OBJECT
#define YES ACCESS_ALLOW
#define NO ACCESS_IMPLICIT_DENY
#define DENIED ACCESS_EXPLICIT_DENY

/* Bob asks about the key bob/k in the bucket b, which is ann's unless he owns it. */
/* clang-format off */
static const struct decision_row {
    const char *why;
    enum action action;
    enum access_decision want;
    const char *first; /* The statements of his two policies, of his key's, and of the bucket's. */
    const char *second;
    const char *key;
    const char *bucket;
    enum policy_dialect dialect;
    enum policy_kind denied_by;
    enum grant_level grant;
    bool owns;
    bool is_confined;
    bool cannot_create;
} rows[] = {
    {"an identity policy allows", GET, YES, .first = ALL},
    {"either policy is enough", GET, YES, WRITES, .second = ALL},
    {"not in another bucket", GET, NO, .first = ON("Allow", "s3:*", "c/*")},
    {"a variable is the name", GET, YES, .first = ON("Allow", "s3:*", "?/${aws:username}/*")},
    {"a later Deny wins", GET, DENIED, ALL, NONE, .denied_by = POLICY_OF_IDENTITY},
    {"an earlier Deny wins", GET, DENIED, NONE, ALL, .denied_by = POLICY_OF_IDENTITY},
    {"it binds an owner", ACTION_PUT_POLICY, DENIED, NONE, .owns = true, .denied_by = POLICY_OF_IDENTITY},
    {"it outweighs the bucket", GET, DENIED, NONE, .bucket = FOR_ALL("Allow"), .denied_by = POLICY_OF_IDENTITY},
    {"the bucket's Deny wins", GET, DENIED, ALL, .bucket = FOR_ALL("Deny")},
    {"the bucket alone allows", GET, YES, WRITES, .bucket = FOR_ALL("Allow")},
    {"a key gives nothing", GET, NO, .key = ALL},
    {"a key keeps what both allow", GET, YES, ALL, .key = ALL},
    {"a key narrows policies", GET, NO, ALL, .key = WRITES, .denied_by = POLICY_OF_KEY},
    {"a key narrows an owner", ACTION_PUT_POLICY, NO, .key = WRITES, .owns = true, .denied_by = POLICY_OF_KEY},
    {"a key narrows a grant", GET, NO, .key = WRITES, .grant = GRANT_READ_WRITE, .denied_by = POLICY_OF_KEY},
    {"a key narrows the bucket's policy", GET, NO, .key = WRITES, .bucket = FOR_ALL("Allow"), .denied_by = POLICY_OF_KEY},
    {"a key narrows creating", ACTION_CREATE_BUCKET, NO, .key = WRITES, .denied_by = POLICY_OF_KEY},
    {"a key denies", GET, DENIED, ALL, .key = ALL "," NONE, .denied_by = POLICY_OF_KEY},
    {"a policy lets create", ACTION_CREATE_BUCKET, YES, ON("Allow", "s3:Create*", "b"), .cannot_create = true},
    {"but no other name", ACTION_CREATE_BUCKET, NO, ON("Allow", "s3:Create*", "c"), .cannot_create = true},
    {"the confined get nothing from a bucket", GET, NO, .bucket = FOR_ALL("Allow"), .is_confined = true},
    {"nor by default", ACTION_LIST_ALL_BUCKETS, NO, .is_confined = true},
    {"but from a grant", GET, YES, .grant = GRANT_READ_ONLY, .is_confined = true},
    {"at AWS b/* is not the bucket", ACTION_LIST_BUCKET, NO, .first = ON("Allow", "s3:*", "b/*")},
    {"at MinIO it is", ACTION_LIST_BUCKET, YES, ON("Allow", "s3:*", "b/*"), .dialect = DIALECT_MINIO},
    {"and *b is not", ACTION_LIST_BUCKET, NO, ON("Allow", "s3:*", "*b"), .dialect = DIALECT_MINIO},
    {"MinIO reads versions", ACTION_GET_VERSION, YES, ON("Allow", "s3:GetObject", "*"), .dialect = DIALECT_MINIO},
    {"so NotAction excepts them", ACTION_GET_VERSION, NO, "{'Effect':'Allow','NotAction':'s3:GetObject','Resource':'*'}", .dialect = DIALECT_MINIO},
    {"and allows the rest", GET, YES, "{'Effect':'Allow','NotAction':'s3:Put*','Resource':'*'}", .dialect = DIALECT_MINIO},
    {"MinIO minds case", GET, NO, ON("Allow", "s3:get*", "*"), .dialect = DIALECT_MINIO},
    {"MinIO has no ACLs", ACTION_PUT_OBJECT_ACL, NO, ALL, .dialect = DIALECT_MINIO},
    {"writing is not tagging", ACTION_PUT_OBJECT_TAGS, NO, WRITES, .dialect = DIALECT_MINIO},
    {"a user deletes versions", ACTION_DELETE_VERSION, YES, ON("Allow", "s3:DeleteObject", "*"), .dialect = DIALECT_MINIO},
    {"a key must say so", ACTION_DELETE_VERSION, NO, ALL, .key = ON("Allow", "s3:DeleteObject", "*"), .dialect = DIALECT_MINIO_KEY, .denied_by = POLICY_OF_KEY},
    {"an unjudged Allow is void", GET, NO, WHEN("Allow", "'Null':{'jwt:sub':true}"), .dialect = DIALECT_MINIO},
    {"an unjudged Deny holds", GET, DENIED, ALL, WHEN("Deny", "'Null':{'jwt:sub':false}"), .dialect = DIALECT_MINIO, .denied_by = POLICY_OF_IDENTITY},
    {"an unknown variable allows nothing", GET, NO, ON("Allow", "s3:*", "b/${jwt:sub}*"), .dialect = DIALECT_MINIO},
    {"and denies all", GET, DENIED, ALL, ON("Deny", "s3:*", "b/${jwt:sub}"), .dialect = DIALECT_MINIO, .denied_by = POLICY_OF_IDENTITY},
};
/* clang-format on */

static struct slice text_of(const char *statements) {
    struct slice text =
        slice_of(arena_printf(&scratch, "{'Version':'2012-10-17','Statement':[%s]}", statements));
    g_strdelimit((char *)text.ptr, "'", '"');
    return text;
}

static const struct policy *parse(const char *statements, enum policy_dialect dialect) {
    const struct policy *policy = NULL;
    if (statements && dialect == DIALECT_AWS)
        assert_ok(policy_parse_identity(text_of(statements), &scratch, &policy, &problem));
    else if (statements)
        assert_ok(
            minio_policy_parse(text_of(statements), dialect, NULL, &scratch, &policy, &problem));
    return policy;
}

TEST_EACH(identities_are_decided_in_the_order_of_aws, rows) {
    const struct decision_row *row = &rows[_i];
    const struct policy *policies[] = {parse(row->first, row->dialect),
                                       parse(row->second, row->dialect)};
    enum policy_kind denied_by = POLICY_OF_BUCKET;
    struct access_request request = {
        .action = row->action,
        .user = SLICE("bob#2"),
        .traits = {.cannot_create_buckets = row->cannot_create, .is_confined = row->is_confined},
        .identity = {policies, !!row->first + !!row->second, parse(row->key, row->dialect)},
        .bucket_name = SLICE("b"),
        .bucket = &(struct bucket_record){.owner = row->owns ? SLICE("bob#2") : SLICE("ann#1")},
        .grant = row->grant,
        .key = SLICE("bob/k"),
        .request_context =
            &(struct request_context){{[CONTEXT_USER_NAME] = SLICE("bob")}, .pending = 0},
        .steps_left = &(uint64_t){UINT64_MAX},
        .denied_by = &denied_by,
    };
    if (row->bucket)
        assert_ok(
            policy_parse(text_of(row->bucket), SLICE("b"), &scratch, &request.policy, &problem));
    ck_assert_msg(access_decide(&request) == row->want, "%s", row->why);
    bool lacks_allow = row->want == NO && row->denied_by != POLICY_OF_KEY;
    ck_assert_msg(denied_by == (lacks_allow ? POLICY_OF_IDENTITY : row->denied_by), "%s", row->why);
}
