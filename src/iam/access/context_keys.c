#include "src/iam/access/context_keys.h"

#include "keys/records/attributes.h"

#define AS_NAME(id, name) name,
static const char *const names[CONTEXT_KEYS] = {CONTEXT_LIST(AS_NAME)};
G_STATIC_ASSERT(CONTEXT_KEYS < 64);

const char *const session_claims[] = {"sub", "aud", "email", "preferred_username", NULL};

/* These names also map to CONTEXT_ABSENT, which never has a value. AWS leaves them out unless a
 * feature is used that Talus lacks. */
/* clang-format off */
static const char *const absent_names[] = {
    "aws:SourceIdentity", "aws:CalledVia", "aws:CalledViaFirst", "aws:CalledViaLast",
    "aws:PrincipalServiceName", "aws:PrincipalServiceNamesList", "aws:SourceArn",
    "aws:SourceAccount", "s3:locationconstraint", "s3:x-amz-object-ownership", NULL,
};
static const char *const creation_names[] = {
    "aws:RequestTag/", "aws:TagKeys", "s3:locationconstraint", "s3:x-amz-object-ownership", NULL,
};
/* clang-format on */

/* A known name that ends with a slash is followed by the key of a tag. */
static bool has_name(struct slice name, const char *known, struct slice *tag) {
    *tag = slice_skip(name, strlen(known));
    return known[0] && slice_is_any_case(slice_head(name, strlen(known)), known) &&
           g_str_has_suffix(known, "/") == (tag->len > 0);
}

static bool has_any_name(struct slice name, const char *const *known) {
    struct slice tag;
    while (*known && !has_name(name, *known, &tag))
        known++;
    return *known != NULL;
}

static bool is_claim(struct slice name) {
    struct slice start = slice_split(&name, ':');
    return start.len && name.len && !slice_is_any_case(start, "aws") &&
           !slice_is_any_case(start, "s3") && !slice_is_any_case(start, "iam") &&
           !slice_is_any_case(start, "sts");
}

bool context_item_find(struct slice name, struct context_item *out) {
    for (out->key = 0; out->key < CONTEXT_KEYS; out->key++)
        if (has_name(name, names[out->key], &out->tag))
            return true;
    out->key = CONTEXT_RESOURCE_TAG;
    if (has_name(name, "iam:ResourceTag/", &out->tag))
        return true;
    *out = is_claim(name) ? (struct context_item){CONTEXT_CLAIM, name}
                          : (struct context_item){CONTEXT_ABSENT, NO_SLICE};
    return out->key == CONTEXT_CLAIM || has_any_name(name, absent_names);
}

bool context_name_is_of_creation(struct slice name) {
    return has_any_name(name, creation_names);
}

bool context_item_outlasts_sign_in(struct context_item item) {
    if (item.key != CONTEXT_CLAIM)
        return true;
    g_autofree char *issuer = g_strndup(item.tag.ptr, item.tag.len);
    char *colon = strrchr(issuer, ':');
    if (!colon)
        return false;
    *colon = '\0';
    return g_strv_contains(session_claims, colon + 1) && strpbrk(issuer, "./:");
}

/* The keys of IAM's tags are the same in any case, unlike those of an object's. */
static bool is_named(struct context_item item, struct slice name) {
    bool ignores_case = item.key == CONTEXT_PRINCIPAL_TAG || item.key == CONTEXT_CALL_TAG ||
                        item.key == CONTEXT_RESOURCE_TAG;
    if (name.len != item.tag.len)
        return false;
    return ignores_case ? g_ascii_strncasecmp(name.ptr, item.tag.ptr, name.len) == 0
                        : slice_equal(name, item.tag);
}

bool context_item_next(struct context_item item, struct slice *values, struct slice *out) {
    struct slice other;
    if (item.key == CONTEXT_REQUEST_TAG_KEYS || item.key == CONTEXT_CALL_TAG_KEYS)
        return pair_list_next(values, out, &other);
    if (!item.tag.len) {
        *out = *values;
        *values = NO_SLICE;
        return out->ptr != NULL;
    }
    while (pair_list_next(values, &other, out))
        if (is_named(item, other))
            return true;
    return false;
}

struct slice context_item_single(struct context_item item, const struct request_context *context) {
    struct slice values = context->values[item.key];
    struct slice first;
    struct slice second;
    bool is_single =
        context_item_next(item, &values, &first) && !context_item_next(item, &values, &second);
    return is_single ? first : NO_SLICE;
}
