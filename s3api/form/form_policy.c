#include "s3api/form/form_policy.h"

#include <jansson.h>

#include "keys/records/attributes.h"
#include "src/base/date.h"
#include "src/base/text.h"

struct condition {
    struct slice field; /* In lower case. */
    struct slice value;
    bool is_prefix;
};

struct policy {
    struct arena *arena;
    uint64_t expires_ms;
    struct condition *conditions;
    size_t count;
    struct size_range *size;
};

#define invalid(err, ...) error_explain(err, ERR_INVALID_FORM_POLICY, __VA_ARGS__)

static void drop_trailing_comma(GString *json) {
    struct slice written = slice_trim(slice_of_string(json));
    if (written.len && written.ptr[written.len - 1] == ',')
        g_string_truncate(json, (size_t)(written.ptr - json->str) + written.len - 1);
}

/* Rewrites a policy as strict JSON. AWS's own examples have a comma before a closing bracket, and
 * use the escapes \$ and \v. */
static struct slice to_strict_json(struct slice text, struct arena *arena) {
    GString *json = g_string_new(NULL);
    bool is_in_string = false;
    slice_take_prefix(&text, "\xEF\xBB\xBF");
    while (text.len) {
        char first = text.ptr[0];
        struct slice token = slice_head(text, is_in_string && first == '\\' ? 2 : 1);
        text = slice_skip(text, token.len);
        if (first == '"')
            is_in_string = !is_in_string;
        else if (!is_in_string && (first == ']' || first == '}'))
            drop_trailing_comma(json);
        else if (slice_is(token, "\\$"))
            token = SLICE("$");
        else if (slice_is(token, "\\v"))
            token = SLICE("\\u000b");
        slice_append(json, token);
    }
    return arena_take(arena, json);
}

/* Whitespace is skipped, because some base64 encoders break their lines. */
static bool decode(struct slice text, struct arena *arena, struct slice *out, struct error *err) {
    g_autoptr(GString) joined = g_string_new(NULL);
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isspace(text.ptr[i]))
            g_string_append_c(joined, text.ptr[i]);
    return base64_decode(arena, slice_of_string(joined), out) ||
           invalid(err, "The policy is not base64.");
}

/* Returns an absent slice unless the value is a string. */
static struct slice text_of(const json_t *value) {
    return slice_of(json_string_value(value));
}

static bool read_size(const json_t *value, uint64_t *out) {
    if (!json_is_integer(value))
        return slice_to_number(text_of(value), 10, out);
    *out = (uint64_t)json_integer_value(value);
    return json_integer_value(value) >= 0;
}

static bool read_range(const json_t *array, struct size_range *size, struct error *err) {
    struct size_range given;
    if (json_array_size(array) != 3 || !read_size(json_array_get(array, 1), &given.min_bytes) ||
        !read_size(json_array_get(array, 2), &given.max_bytes) || given.min_bytes > given.max_bytes)
        return invalid(err, "content-length-range takes a minimum and a maximum, of 0 or more.");
    size->min_bytes = MAX(size->min_bytes, given.min_bytes);
    size->max_bytes = MIN(size->max_bytes, given.max_bytes);
    return true;
}

static bool add_condition(struct policy *policy, const char *field, const json_t *value,
                          bool is_prefix, struct error *err) {
    if (!json_is_string(value))
        return invalid(err, "The policy's condition on %s needs a string.", field);
    g_autofree char *lower = g_ascii_strdown(field, -1);
    policy->conditions[policy->count++] =
        (struct condition){arena_copy(policy->arena, slice_of(lower)),
                           arena_copy(policy->arena, text_of(value)), is_prefix};
    return true;
}

static bool read_condition(struct policy *policy, json_t *json, struct error *err) {
    if (json_object_size(json) == 1) {
        void *only = json_object_iter(json);
        return add_condition(policy, json_object_iter_key(only), json_object_iter_value(only),
                             false, err);
    }
    struct slice test = text_of(json_array_get(json, 0));
    struct slice field = text_of(json_array_get(json, 1));
    if (!test.ptr)
        return invalid(err, "A condition is {\"FIELD\": VALUE} or [TEST, \"$FIELD\", VALUE].");
    if (slice_is_any_case(test, "content-length-range"))
        return read_range(json, policy->size, err);
    bool is_prefix = slice_is_any_case(test, "starts-with");
    if (!is_prefix && !slice_is_any_case(test, "eq"))
        return invalid(err, "The test '%s' is not eq, starts-with or content-length-range.",
                       test.ptr);
    if (json_array_size(json) != 3 || !slice_take_prefix(&field, "$"))
        return invalid(err, "The test %s takes a \"$FIELD\" and a value.", test.ptr);
    return add_condition(policy, field.ptr, json_array_get(json, 2), is_prefix, err);
}

static bool parse(struct slice text, struct policy *policy, struct error *err) {
    json_error_t fault;
    json_auto_t *root = json_loadb(text.ptr, text.len, JSON_REJECT_DUPLICATES, &fault);
    const char *expiration;
    json_t *conditions;
    if (!root || json_unpack_ex(root, &fault, JSON_STRICT, "{s:s, s:o}", "expiration", &expiration,
                                "conditions", &conditions) != 0)
        return invalid(err, "The policy is not valid: %s.", fault.text);
    if (!strchr(expiration, 'T') || !date_parse_iso(slice_of(expiration), &policy->expires_ms))
        return invalid(err, "The policy's expiration is not like 2026-01-02T03:04:05Z.");
    if (!json_is_array(conditions))
        return invalid(err, "The policy's conditions are not a list.");
    policy->conditions = arena_new(policy->arena, struct condition, json_array_size(conditions));
    for (size_t i = 0; i < json_array_size(conditions); i++)
        if (!read_condition(policy, json_array_get(conditions, i), err))
            return false;
    return true;
}

static bool holds(const struct condition *condition, struct slice value) {
    if (!condition->is_prefix)
        return slice_equal(value, condition->value);
    if (!slice_is(condition->field, "content-type"))
        return slice_starts_with(value, condition->value);
    /* Every type in a list must match, because a browser uses the last one: "image/png,text/html"
     * is not an image. */
    do {
        if (!slice_starts_with(slice_trim(slice_split(&value, ',')), condition->value))
            return false;
    } while (value.ptr);
    return true;
}

static bool is_covered(const struct policy *policy, struct slice name) {
    for (size_t i = 0; i < policy->count; i++)
        if (slice_equal(policy->conditions[i].field, name))
            return true;
    return slice_is(name, "policy") || slice_is(name, "x-amz-signature") ||
           slice_is(name, "signature") || slice_is(name, "awsaccesskeyid") ||
           slice_starts_with(name, SLICE("x-ignore-"));
}

/* The errors do not quote values, because a value may be a customer's encryption key. */
static bool check_fields(const struct policy *policy, struct slice fields, struct error *err) {
    for (size_t i = 0; i < policy->count; i++) {
        const struct condition *condition = &policy->conditions[i];
        if (!holds(condition, pair_list_find(fields, condition->field)))
            return error_explain(err, ERR_ACCESS_DENIED,
                                 "Invalid according to Policy: the condition %s on $%s fails.",
                                 condition->is_prefix ? "starts-with" : "eq", condition->field.ptr);
    }
    struct slice name;
    struct slice value;
    while (pair_list_next(&fields, &name, &value))
        if (!is_covered(policy, name))
            return error_explain(err, ERR_ACCESS_DENIED,
                                 "Invalid according to Policy: no condition names $%.*s.",
                                 SLICE_ARGS(name));
    return true;
}

bool form_policy_require(struct slice policy, struct slice fields, uint64_t now_ms,
                         struct size_range *size, struct error *err) {
    AUTO_ARENA arena = {0};
    struct policy parsed = {.arena = &arena, .size = size};
    struct slice text;
    if (!decode(policy, &arena, &text, err) || !parse(to_strict_json(text, &arena), &parsed, err))
        return false;
    if (now_ms >= parsed.expires_ms)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "Invalid according to Policy: Policy expired.");
    return check_fields(&parsed, fields, err);
}
