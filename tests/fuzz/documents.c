/* A bucket's settings. What is read back from one must be accepted again, and mean the same. */
#include "s3api/bucket/cors_rules.h"
#include "s3api/bucket/lifecycle_xml.h"
#include "s3api/bucket/website_xml.h"
#include "s3api/object/tags.h"
#include "src/iam/access/policy.h"
#include "tests/fuzz/fuzz.h"

/* Appends the children of its root as Talus would write them. */
typedef bool rewrite_fn(struct slice text, struct arena *arena, GString *out, struct error *err);

static void rewrite_twice(rewrite_fn *rewrite, const char *opening, const char *closing,
                          struct slice input, struct arena *arena) {
    g_autoptr(GString) first = g_string_new(opening);
    g_autoptr(GString) second = g_string_new(opening);
    struct error err;
    if (!rewrite(input, arena, first, &err)) {
        fuzz_check_error(&err);
        return;
    }
    g_string_append(first, closing);
    bool is_accepted_again = rewrite(slice_of_string(first), arena, second, &err);
    g_string_append(second, closing);
    g_assert(is_accepted_again && g_string_equal(first, second));
}

static bool rewrite_lifecycle(struct slice text, struct arena *arena, GString *out,
                              struct error *err) {
    struct lifecycle_rules rules;
    struct lifecycle_rules stored;
    if (!lifecycle_xml_parse(text, arena, &rules, err))
        return false;
    bool is_readable =
        lifecycle_rules_decode(lifecycle_rules_encode(arena, &rules), arena, &stored, err);
    g_assert(is_readable);
    lifecycle_xml_write(out, &stored);
    return true;
}

FUZZ_TARGET(
    lifecycle,
    SAMPLE("<LifecycleConfiguration><Rule><ID>a</ID><Status>Enabled</"
           "Status><Filter><And><Prefix>p</Prefix>"
           "<Tag><Key>k</Key><Value>v</Value></Tag><ObjectSizeGreaterThan>1</"
           "ObjectSizeGreaterThan></And></Filter>"
           "<Expiration><Date>2030-01-01T00:00:00Z</Date></Expiration><NoncurrentVersionExpiration>"
           "<NoncurrentDays>1</NoncurrentDays><NewerNoncurrentVersions>2</NewerNoncurrentVersions>"
           "</NoncurrentVersionExpiration></Rule><Rule><Prefix/><Status>Disabled</Status>"
           "<AbortIncompleteMultipartUpload><DaysAfterInitiation>3</DaysAfterInitiation>"
           "</AbortIncompleteMultipartUpload></Rule></LifecycleConfiguration>")) {
    rewrite_twice(rewrite_lifecycle, "<LifecycleConfiguration>", "</LifecycleConfiguration>", input,
                  arena);
}

static bool rewrite_cors(struct slice text, struct arena *arena, GString *out, struct error *err) {
    struct slice rules;
    if (!cors_rules_parse(text, arena, &rules, err))
        return false;
    cors_rules_write(out, rules);
    return true;
}

FUZZ_TARGET(
    cors,
    SAMPLE("<CORSConfiguration><CORSRule><ID>a</ID><AllowedOrigin>http://*.example</AllowedOrigin>"
           "<AllowedMethod>GET</AllowedMethod><AllowedHeader>x-*</"
           "AllowedHeader><ExposeHeader>ETag</ExposeHeader>"
           "<MaxAgeSeconds>5</MaxAgeSeconds></CORSRule></CORSConfiguration>")) {
    rewrite_twice(rewrite_cors, "<CORSConfiguration>", "</CORSConfiguration>", input, arena);
}

static bool rewrite_website(struct slice text, struct arena *arena, GString *out,
                            struct error *err) {
    struct website site;
    struct website stored;
    if (!website_xml_parse(text, arena, &site, err))
        return false;
    bool is_readable = website_decode(website_encode(arena, &site), arena, &stored, err);
    g_assert(is_readable);
    website_xml_write(out, &stored);
    return true;
}

FUZZ_TARGET(
    website,
    SAMPLE("<WebsiteConfiguration><IndexDocument><Suffix>i</Suffix></IndexDocument>"
           "<ErrorDocument><Key>e</Key></ErrorDocument><RoutingRules><RoutingRule><Condition>"
           "<KeyPrefixEquals>a/</KeyPrefixEquals>"
           "<HttpErrorCodeReturnedEquals>404</HttpErrorCodeReturnedEquals></Condition><Redirect>"
           "<ReplaceKeyPrefixWith/><HttpRedirectCode>302</HttpRedirectCode></Redirect>"
           "</RoutingRule><RoutingRule><Redirect><ReplaceKeyWith>b</ReplaceKeyWith></Redirect>"
           "</RoutingRule></RoutingRules></WebsiteConfiguration>"),
    SAMPLE("<WebsiteConfiguration><RedirectAllRequestsTo><HostName>a.test</HostName>"
           "<Protocol>https</Protocol></RedirectAllRequestsTo></WebsiteConfiguration>")) {
    rewrite_twice(rewrite_website, "<WebsiteConfiguration>", "</WebsiteConfiguration>", input,
                  arena);
}

static bool rewrite_tags(struct slice text, struct arena *arena, GString *out, struct error *err) {
    struct slice list;
    if (slice_starts_with(text, SLICE("<"))
            ? !tags_parse_document(text, OBJECT_TAGS_MAX, arena, &list, err)
            : !tags_parse_header(text, arena, &list, err))
        return false;
    tags_write(out, list);
    return true;
}

FUZZ_TARGET(tags, SAMPLE("a=1&b+c=%C3%A9&d"),
            SAMPLE("<Tagging xmlns=\"x\"><TagSet><Tag><Key> "
                   "a&amp;</Key><Value><![CDATA[<]]></Value></Tag></TagSet></Tagging>")) {
    rewrite_twice(rewrite_tags, "<Tagging><TagSet>", "</TagSet></Tagging>", input, arena);
}

FUZZ_TARGET(policy,
            SAMPLE("{\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\", "
                   "\"Principal\": {\"AWS\": [\"ann\"]}, "
                   "\"Action\": \"s3:Get*\", \"Resource\": \"arn:aws:s3:::b/${aws:username}/*?\", "
                   "\"Condition\": {"
                   "\"IpAddress\": {\"aws:SourceIp\": [\"10.0.0.0/8\", \"::1/128\"]}, "
                   "\"NumericLessThanIfExists\": {\"s3:max-keys\": 5}, "
                   "\"DateGreaterThan\": {\"aws:CurrentTime\": \"2020-01-01T00:00:00Z\"}, "
                   "\"Null\": {\"s3:x-amz-acl\": true}}}, "
                   "{\"Effect\": \"Deny\", \"NotPrincipal\": {\"AWS\": \"bob\"}, \"NotAction\": "
                   "[\"s3:PutObject\"], "
                   "\"NotResource\": \"arn:aws:s3:::b\", \"Condition\": "
                   "{\"ForAnyValue:StringLike\": {\"s3:RequestObjectTagKeys\": \"a*\"}}}]}")) {
    const struct policy *policy;
    struct error err;
    if (!policy_parse(input, SLICE("b"), arena, &policy, &err)) {
        fuzz_check_error(&err);
        return;
    }
    struct request_context request_context = {
        {[CONTEXT_USER_NAME] = SLICE("ann"),
         [CONTEXT_SOURCE_IP] = SLICE("10.1.2.3"),
         [CONTEXT_MAX_KEYS] = SLICE("3"),
         [CONTEXT_CURRENT_TIME] = SLICE("2026-01-02T03:04:05Z"),
         [CONTEXT_REQUEST_TAG_KEYS] = SLICE("\x01"
                                            "a\0")},
        .pending = 0};
    policy_evaluate(policy, &(struct matcher){SLICE("ann"), .steps_left = UINT64_MAX},
                    ACTION_GET_OBJECT, SLICE("ann/key"), &request_context, &(unsigned){0});
    /* Only a statement for everyone, or for all but some, can let an anonymous caller in. */
    bool names_everyone = false;
    for (size_t i = 0; i < policy->count; i++)
        names_everyone |= policy->statements[i].principals.has_everyone ||
                          policy->statements[i].principals.is_negated;
    enum access_decision access_decision =
        policy_evaluate(policy, PLAIN_MATCHER, ACTION_GET_OBJECT, SLICE("ann/key"),
                        &request_context, &(unsigned){0});
    g_assert(names_everyone || access_decision == ACCESS_IMPLICIT_DENY);
}
