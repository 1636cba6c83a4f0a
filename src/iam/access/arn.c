#include "src/iam/access/arn.h"

bool arn_parse(struct slice text, struct iam_arn *out) {
    *out = (struct iam_arn){0};
    if (!slice_take_prefix(&text, "arn:aws:"))
        return false;
    out->service = slice_split(&text, ':');
    struct slice region = slice_split(&text, ':');
    out->account = slice_split(&text, ':');
    if (!text.ptr || region.len ||
        !(slice_is(out->service, "iam") || slice_is(out->service, "sts")))
        return false;
    out->type = slice_split(&text, '/');
    out->rest = text;
    while (text.ptr)
        out->name = slice_split(&text, '/');
    return true;
}

struct slice arn_stored_name(struct arena *arena, const struct iam_arn *arn) {
    return account_qualify(arena, account_meant_by(arn->account), arn->name);
}

static bool has_any_of(struct slice text, const char *characters) {
    for (size_t i = 0; i < text.len; i++)
        if (strchr(characters, text.ptr[i]))
            return true;
    return false;
}

struct slice arn_normalize(struct arena *arena, struct slice text) {
    struct iam_arn arn;
    if (!arn_parse(text, &arn) || has_any_of(arn.account, "*?$") || slice_is(arn.account, "aws"))
        return text;
    struct slice resource = slice_skip(text, (size_t)(arn.type.ptr - text.ptr));
    return slice_of(arena_printf(arena, "arn:aws:%.*s::%.*s:%.*s", SLICE_ARGS(arn.service),
                                 SLICE_ARGS(account_meant_by(arn.account)), SLICE_ARGS(resource)));
}

struct slice arn_ignore_accounts(struct arena *arena, struct slice policy) {
    const struct slice start = SLICE("arn:aws:iam::");
    const struct slice root = SLICE(ROOT_ACCOUNT);
    struct slice copy = NO_SLICE;
    struct slice rest = policy;
    for (const char *at; (at = memmem(rest.ptr, rest.len, start.ptr, start.len));) {
        rest = slice_skip(rest, (size_t)(at - rest.ptr) + start.len);
        if (!account_is_id(slice_head(rest, root.len)) ||
            !slice_starts_with(slice_skip(rest, root.len), SLICE(":user")))
            continue;
        if (!copy.ptr)
            copy = arena_copy(arena, policy);
        memcpy((char *)copy.ptr + (rest.ptr - policy.ptr), root.ptr, root.len);
    }
    return copy.ptr ? copy : policy;
}

static bool is_plain_name(struct slice name) {
    return name.len && !has_any_of(name, "*?:{");
}

static bool read_principal_arn(struct arena *arena, struct iam_arn arn,
                               struct principal_name *out) {
    bool is_iam = slice_is(arn.service, "iam");
    if (is_iam && slice_is(arn.type, "root") && !arn.rest.ptr) {
        out->name = arn.account;
        return is_plain_name(arn.account);
    }
    bool is_session = slice_is(arn.type, "assumed-role");
    if (is_session) {
        out->session = arn.rest;
        arn.name = slice_split(&out->session, '/');
    }
    out->name = arn_stored_name(arena, &arn);
    bool is_role = is_session || (is_iam && slice_is(arn.type, "role"));
    if (is_role)
        out->name = arena_join(arena, SLICE(ROLE_PREFIX), out->name);
    return (is_role || (is_iam && slice_is(arn.type, "user"))) && is_plain_name(arn.name) &&
           (!is_session || is_plain_name(out->session));
}

bool arn_read_principal(struct arena *arena, struct slice text, struct principal_name *out,
                        struct error *err) {
    struct iam_arn arn;
    *out = (struct principal_name){.name = text};
    return (arn_parse(text, &arn) ? read_principal_arn(arena, arn, out) : is_plain_name(text)) ||
           error_explain(err, ERR_MALFORMED_POLICY,
                         "A principal is *, a user's name, or the ARN of a user or a role, not "
                         "'%.*s'.",
                         SLICE_ARGS(text));
}

static bool can_match(struct pattern pattern, struct slice bucket) {
    struct slice rest = pattern_fixed_start(pattern);
    struct slice start = slice_split(&rest, '/');
    bool is_whole_name = rest.ptr || pattern_is_fixed(pattern);
    return is_whole_name ? slice_equal(start, bucket) : slice_starts_with(bucket, start);
}

bool arn_read_resource(struct arena *arena, struct slice text, struct slice bucket, unsigned flags,
                       struct pattern *out, struct error *err) {
    struct slice path = text;
    if (!slice_is(text, "*") && !slice_take_prefix(&path, "arn:aws:s3:::"))
        return error_explain(err, ERR_MALFORMED_POLICY,
                             "A resource starts with arn:aws:s3:::, unlike '%.*s'.",
                             SLICE_ARGS(text));
    return pattern_parse(arena, path, flags | PATTERN_WILDCARDS, out, err) &&
           (!bucket.ptr || can_match(*out, bucket) ||
            error_explain(err, ERR_MALFORMED_POLICY, "The resource '%.*s' is not in this bucket.",
                          SLICE_ARGS(text)));
}
