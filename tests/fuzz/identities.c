/* Identity policies in both dialects, and MinIO's export of identities. */
#include "src/iam/access/minio/minio_policy.h"
#include "src/iam/access/policy_json.h"
#include "src/iam/import/minio_import.h"
#include "tests/fuzz/fuzz.h"

#define POLICY \
    "{\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\", \"Action\": " \
    "[\"s3:Put*\", \"s3:GetObject\"], \"Resource\": [\"arn:aws:s3:::b/${aws:username}/?*\"], " \
    "\"Condition\": {\"ForAnyValue:StringNotLike\": {\"aws:Referer\": [\"a*\"]}, " \
    "\"NumericLessThan\": {\"s3:max-keys\": [9]}}}, {\"Effect\": \"Deny\", \"NotAction\": " \
    "\"s3:Get*\", \"NotResource\": \"arn:aws:s3:::b/*\"}]}"

static void evaluate(const struct policy *policy) {
    struct request_context context = {{[CONTEXT_MAX_KEYS] = SLICE("3")}, .pending = 0};
    bool has_allow = false;
    for (size_t i = 0; i < policy->count; i++)
        has_allow |= !policy->statements[i].denies;
    for (enum action action = 0; action < ACTIONS; action++) {
        struct matcher matcher = {SLICE("ann"), .steps_left = UINT64_MAX};
        enum access_decision decision =
            policy_evaluate_in(policy, SLICE("b"), &matcher, action,
                               action % 2 ? SLICE("ann/key/") : NO_SLICE, &context);
        g_assert(has_allow || decision != ACCESS_ALLOW);
    }
}

FUZZ_TARGET(identity_policy, SAMPLE(POLICY)) {
    const struct policy *policy;
    struct error err;
    if (policy_parse_identity(input, arena, &policy, &err))
        evaluate(policy);
    else
        fuzz_check_error(&err);
}

FUZZ_TARGET(
    minio_policy, SAMPLE(POLICY),
    SAMPLE("{\"Statement\": [{\"Effect\": \"Allow\", \"Action\": [\"admin:*\"]}, {\"Effect\": "
           "\"Deny\", \"Action\": [\"s3:*\"], \"Resource\": [\"arn:aws:s3:::b/${jwt:sub}\"], "
           "\"Condition\": {\"Null\": {\"aws:groups\": [true]}}}]}")) {
    const struct policy *policy;
    struct error err;
    if (!minio_policy_parse(input, DIALECT_MINIO, NULL, arena, &policy, &err)) {
        fuzz_check_error(&err);
        return;
    }
    evaluate(policy);
    /* Nobody can share an object by its ACL at MinIO. */
    for (size_t i = 0; i < policy->count; i++)
        g_assert(policy->statements[i].denies ||
                 !(policy->statements[i].actions & ACTION_BIT(ACTION_PUT_OBJECT_ACL)));
}

FUZZ_TARGET(
    minio_zip,
    SAMPLE("\x50\x4b\x03\x04\x14\x00\x00\x00\x08\x00\x00\x00\x21\x00\x43\xbf\xa6\xa3\x04\x00\x00"
           "\x00\x02\x00\x00\x00\x0a\x00\x00\x00\x75\x73\x65\x72\x73\x2e\x6a\x73\x6f\x6e\xab\xae"
           "\x05\x00\x50\x4b\x01\x02\x14\x03\x14\x00\x00\x00\x08\x00\x00\x00\x21\x00\x43\xbf\xa6"
           "\xa3\x04\x00\x00\x00\x02\x00\x00\x00\x0a\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
           "\x80\x01\x00\x00\x00\x00\x75\x73\x65\x72\x73\x2e\x6a\x73\x6f\x6e\x50\x4b\x05\x06\x00"
           "\x00\x00\x00\x01\x00\x01\x00\x38\x00\x00\x00\x2c\x00\x00\x00\x00\x00")) {
    json_auto_t *files = NULL;
    struct error err;
    if (!minio_export_unzip(input, &files, &err))
        fuzz_check_error(&err);
}

/* Refuses an entry whose name starts with x, so that refusals are explored too. */
static bool store(void *context, const char *kind G_GNUC_UNUSED, json_t *entry,
                  struct arena *arena G_GNUC_UNUSED, struct import_answer *out,
                  struct error *err G_GNUC_UNUSED) {
    bool *has_refused = context;
    bool refuses = json_string_value(json_object_get(entry, "name"))[0] == 'x';
    *has_refused |= refuses;
    *out = (struct import_answer){refuses ? NULL : "created", "No."};
    return true;
}

FUZZ_TARGET(
    minio_export,
    SAMPLE("{\"policies.json\": {\"p\": {\"Statement\": [{\"Effect\": \"Allow\", \"Action\": "
           "[\"admin:*\"]}, {\"Effect\": \"Deny\", \"Action\": [\"s3:*\"], \"Resource\": "
           "[\"arn:aws:s3:::b/${jwt:sub}\"], \"Condition\": {\"Null\": {\"aws:groups\": "
           "[true]}}}]}}, \"users.json\": {\"u\": {\"secretKey\": \"s\", \"status\": "
           "\"enabled\"}}, \"groups.json\": {\"g\": {\"status\": \"disabled\", \"members\": "
           "[\"u\", \"x\"]}}, \"svcaccts.json\": {\"k\": {\"parent\": \"root\", \"secretKey\": "
           "\"s\", \"status\": \"on\", \"groups\": [], \"claims\": {\"parent\": \"root\", "
           "\"sa-policy\": \"embedded-policy\"}, \"sessionPolicy\": {\"Statement\": null}, "
           "\"name\": \"n\", \"expiration\": \"2030-01-01T00:00:00Z\"}}, \"user_mappings.json\": "
           "{\"u\": {\"policy\": \"p,q\"}}, \"group_mappings.json\": {\"g\": {\"policy\": \"p\"}, "
           "\"h\": {\"policy\": \"p\"}}}")) {
    json_auto_t *files = policy_json_load(input, NULL);
    json_auto_t *report = NULL;
    struct error err;
    bool has_refused = false;
    bool is_whole = false;
    if (!minio_export_check(files, &err))
        return;
    struct import_target target = {store, &has_refused, "root"};
    bool has_ended = minio_import(files, &target, &report, &is_whole, &err);
    g_assert(has_ended && !(has_refused && is_whole));
}
