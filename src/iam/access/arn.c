#include "src/iam/access/arn.h"

static struct slice user_in_arn(struct slice rest) {
    struct slice account = slice_split(&rest, ':');
    if (slice_is(rest, "root"))
        return account;
    struct slice name = NO_SLICE;
    if (slice_take_prefix(&rest, "user/"))
        while (rest.ptr)
            name = slice_split(&rest, '/');
    return name;
}

bool arn_read_user(struct slice text, struct slice *out, struct error *err) {
    *out = text;
    if (slice_take_prefix(out, "arn:aws:iam::"))
        *out = user_in_arn(*out);
    bool is_name = out->len > 0;
    for (size_t i = 0; i < out->len; i++)
        is_name = is_name && !strchr("*?:{", out->ptr[i]);
    return is_name || error_explain(err, ERR_MALFORMED_POLICY,
                                    "A principal is *, a user's name or a user's ARN, not '%.*s'.",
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
