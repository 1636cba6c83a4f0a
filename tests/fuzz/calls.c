/* What IAM and STS parse: a call's form, ARNs, trust policies, claims and a session's token. */
#include "keys/records/iam/session_record.h"
#include "s3api/iam/parameters.h"
#include "s3api/iam/web_claims.h"
#include "src/iam/access/call_access.h"
#include "tests/fuzz/fuzz.h"

FUZZ_TARGET(call_parameters,
            SAMPLE("Action=CreateUser&UserName=a%2Bb+c&Tags.member.1.Key=k&Tags.member.1.Value=&"
                   "Tags.member.2.Key=%C3%A9&MaxItems=7&OnlyAttached=true&PolicyArns=")) {
    g_autoptr(GArray) query = g_array_new(FALSE, FALSE, sizeof(struct field));
    struct call_parameters parameters;
    struct error err;
    unsigned count;
    uint64_t number = 1;
    bool flag;
    if (!call_parameters_read(query, input, arena, &parameters, &err) ||
        !parameter_count(&parameters, "Tags", "Key", 50, &count, &err) ||
        !parameter_number(&parameters, "MaxItems", 1, 1000, &number, &err) ||
        !parameter_bool(&parameters, "OnlyAttached", &flag, &err) ||
        !call_parameters_require_known(&parameters, "UserName Tags MaxItems OnlyAttached", &err)) {
        fuzz_check_error(&err);
        return;
    }
    g_assert(number >= 1 && number <= 1000);
    for (unsigned i = 1; i <= count; i++)
        g_assert(slice_is_utf8(parameter_member(&parameters, "Tags", i, "Key")));
}

FUZZ_TARGET(iam_arn, SAMPLE("arn:aws:iam::000000000007:user/path/bob"),
            SAMPLE("arn:aws:sts::123456789012:assumed-role/ci/job"),
            SAMPLE("arn:aws:iam::ann:root")) {
    struct principal_name principal;
    struct error err;
    if (!slice_is_utf8(input) || memchr(input.ptr, '\0', input.len))
        return;
    struct slice normal = arn_normalize(arena, input);
    g_assert(slice_equal(arn_normalize(arena, normal), normal));
    if (!arn_read_principal(arena, input, &principal, &err)) {
        fuzz_check_error(&err);
        return;
    }
    /* A principal is in another account than root's only if its ARN says so. */
    struct iam_arn arn;
    slice_take_prefix(&principal.name, ROLE_PREFIX);
    struct slice account = account_of_name(principal.name);
    g_assert(slice_is(account, ROOT_ACCOUNT) ||
             (arn_parse(input, &arn) && slice_equal(arn.account, account)));
}

static enum access_decision decide(struct identity identity, const struct policy *trust) {
    struct request_context context = {
        {[CONTEXT_USER_NAME] = SLICE("ann"), [CONTEXT_PRINCIPAL_TAG] = SLICE("\1k\1v")},
        .aliases.account = SLICE(ROOT_ACCOUNT)};
    struct call_request request = {"sts:AssumeRole",
                                   SLICE("arn:aws:iam::" ROOT_ACCOUNT ":role/ci"),
                                   SLICE("ann"),
                                   .identity = identity,
                                   .context = &context,
                                   .trust = trust,
                                   .steps_left = MATCH_STEPS_MAX};
    enum policy_kind denied_by;
    return call_access_decide(&request, &denied_by);
}

FUZZ_TARGET(
    trust_policy,
    SAMPLE("{\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\", \"Action\": "
           "\"sts:Assume*\", \"Principal\": {\"AWS\": [\"ann\", \"arn:aws:iam:::role/r\"], "
           "\"Federated\": \"arn:aws:iam:::oidc-provider/id.test/a\"}, \"Condition\": "
           "{\"StringNotLike\": {\"id.test/a:sub\": \"${aws:PrincipalTag/k, 'x'}*\"}}}]}")) {
    const struct policy *trust;
    struct error err;
    if (!policy_parse_trust(input, arena, &trust, &err)) {
        fuzz_check_error(&err);
        return;
    }
    bool has_allow = false;
    for (size_t i = 0; i < trust->count; i++)
        has_allow |= !trust->statements[i].denies;
    g_assert(decide((struct identity){0}, trust) != ACCESS_ALLOW || has_allow);
}

FUZZ_TARGET(
    session_policy,
    SAMPLE("{\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\", \"Action\": "
           "[\"iam:Get*\", \"sts:*\"], \"Resource\": [\"arn:aws:iam::*:role/${id.test:sub, "
           "'ci'}\"], \"Condition\": {\"ArnNotLike\": {\"aws:PrincipalArn\": "
           "\"arn:aws:iam::1:user/a/*\"}}}]}")) {
    const struct policy *policy;
    struct error err;
    if (!policy_parse_identity(input, arena, &policy, &err)) {
        fuzz_check_error(&err);
        return;
    }
    struct identity narrowed = {.session_policies = &policy, .session_count = 1};
    g_assert(decide(narrowed, NULL) != ACCESS_ALLOW);
}

FUZZ_TARGET(
    claim_pairs,
    SAMPLE("{\"sub\": \"a\", \"aud\": [\"x\", 2], \"k8s\": {\"name\": true}, "
           "\"https://aws.amazon.com/tags\": {\"principal_tags\": {\"team\": [\"red\"]}}}")) {
    json_auto_t *object = json_loadb(input.ptr, input.len, JSON_REJECT_DUPLICATES, NULL);
    struct web_token token = {SLICE("a"), SLICE("matched"), object};
    struct web_claims claims;
    struct error err;
    if (!web_claims_read(&token, arena, &claims, &err)) {
        fuzz_check_error(&err);
        return;
    }
    struct request_context context = {{[CONTEXT_CLAIM] = claims.lasting}, .pending = 0};
    struct context_item audience = {CONTEXT_CLAIM, SLICE("aud")};
    g_assert(slice_is(context_item_single(audience, &context), "matched"));
}

FUZZ_TARGET(session_record, SAMPLE("\1\1\2\3\4\1a\1k\1u\1p\1r\1n\2{}\2\1m\4\1k\1v\0")) {
    struct session session;
    struct error err;
    if (!session_decode(input, &session, &err))
        return;
    struct slice again = session_encode(arena, &session);
    g_assert(session_decode(again, &session, &err));
    g_assert(slice_equal(session_encode(arena, &session), again));
}
