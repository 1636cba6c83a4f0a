#include "keys/records/attributes.h"
#include "s3api/form/form_policy.h"
#include "src/base/text.h"
#include "tests/unit/support/unit.h"

/* Policies are written with ' for ". */
#define UNTIL(date, conditions) "{'expiration': '" date "', 'conditions': [" conditions "]}"
#define POLICY(conditions) UNTIL("2030-01-01T00:00:00.000Z", conditions)
#define NOW_MS 1767225600000 /* 2026-01-01 */
#define ALLOWED "allowed"
#define DENIED "AccessDenied"
#define INVALID "InvalidPolicyDocument"

/* `fields` is like "name=value&name=value". */
static const char *verdict(const char *policy, const char *fields, struct size_range *size) {
    g_autofree char *json = g_strdelimit(g_strdup(policy), "'", '"');
    g_autoptr(GString) list = g_string_new(NULL);
    for (struct slice rest = slice_of(fields); rest.len;) {
        struct slice value = slice_split(&rest, '&');
        struct slice name = slice_split(&value, '=');
        pair_list_add(list, name, value);
    }
    *size = (struct size_range){0, UINT64_MAX};
    struct slice encoded = slice_of(base64_encode(&scratch, slice_of(json)));
    bool is_allowed = form_policy_require(encoded, slice_of_string(list), NOW_MS, size, &problem);
    return is_allowed ? ALLOWED : error_name(&problem);
}

static const struct {
    const char *policy;
    const char *fields;
    const char *want;
} cases[] = {
    {POLICY("{'key': 'a'}"), "key=a", ALLOWED},
    {POLICY("{'key': 'a'}"), "key=A", DENIED},
    {POLICY("{'key': 'a'}"), "key=ab", DENIED},
    {POLICY("{'key': 'a'}"), "", DENIED},
    {POLICY("['EQ', '$Key', 'a']"), "key=a", ALLOWED},
    {POLICY("['starts-with', '$key', 'a/']"), "key=a/b", ALLOWED},
    {POLICY("['starts-with', '$key', 'a/']"), "key=a", DENIED},
    {POLICY("['starts-with', '$acl', '']"), "", ALLOWED},
    {POLICY("['starts-with', '$key', ''], {'key': 'a'}"), "key=b", DENIED},
    {POLICY("['starts-with', '$Content-Type', 'image/']"), "content-type=image/a, image/b",
     ALLOWED},
    {POLICY("['starts-with', '$Content-Type', 'image/']"), "content-type=image/a,text/html",
     DENIED},
    {POLICY("['starts-with', '$Content-Type', 'image/']"), "", DENIED},
    {POLICY("{'key': 'a'}"), "key=a&acl=public-read", DENIED},
    {POLICY("{'key': 'a'}"), "key=a&acl=", DENIED},
    {POLICY(""), "policy=p&signature=s&x-amz-signature=s&awsaccesskeyid=k&x-ignore-a=1", ALLOWED},
    {"\xEF\xBB\xBF" POLICY("\r\n{'key': ',]\\$\\v\\\\$',},\r\n"), "key=,]$\v\\$", ALLOWED},
    {UNTIL("2026-01-01T00:00:00.001Z", ""), "", ALLOWED},
    {UNTIL("2026-01-01T00:00:00Z", ""), "", DENIED},
    {UNTIL("2030-01-01 00:00:00Z", ""), "", INVALID},
    {UNTIL("Tomorrow", ""), "", INVALID},
    {"{'conditions': []}", "", INVALID},
    {"{'expiration': '2030-01-01T00:00:00Z'}", "", INVALID},
    {"{'expiration': '2030-01-01T00:00:00Z', 'conditions': {}}", "", INVALID},
    {"{'expiration': '2030-01-01T00:00:00Z', 'conditions': [], 'other': 1}", "", INVALID},
    {"[]", "", INVALID},
    {"{'\\", "", INVALID},
    {POLICY("{}"), "", INVALID},
    {POLICY("{'key': 'a', 'acl': 'b'}"), "", INVALID},
    {POLICY("{'key': 1}"), "", INVALID},
    {POLICY("{'key': 'a\\u0000b'}"), "key=a", INVALID},
    {POLICY("['ends-with', '$key', 'a']"), "", INVALID},
    {POLICY("['eq', 'key', 'a']"), "", INVALID},
    {POLICY("['eq', '$key']"), "", INVALID},
    {POLICY("['content-length-range', 1]"), "", INVALID},
    {POLICY("['content-length-range', -1, 1]"), "", INVALID},
    {POLICY("['content-length-range', 2, 1]"), "", INVALID},
};

TEST_EACH(a_policy_judges_the_fields, cases) {
    struct size_range size;
    const char *got = verdict(cases[_i].policy, cases[_i].fields, &size);
    ck_assert_msg(g_str_equal(got, cases[_i].want), "%s with %s: %s", cases[_i].policy,
                  cases[_i].fields, got);
}

TEST(every_range_narrows_the_size) {
    struct size_range size;
    const char *policy =
        POLICY("['content-length-range', 5, 90], ['content-length-range', '1', '70']");
    ck_assert_str_eq(verdict(policy, "", &size), ALLOWED);
    ck_assert_uint_eq(size.min_bytes, 5);
    ck_assert_uint_eq(size.max_bytes, 70);
}
