#include "s3api/iam/web_claims.h"

#include "s3api/iam/tags.h"
#include "src/iam/access/policy_json.h"

#define TAGS_CLAIM "https://aws.amazon.com/tags"

enum {
    /* With these, the pairs take at most a few times the token's own size. */
    NAME_BYTES_MAX = 255,
    PAIRS_BYTES_MAX = 128 * KIB,
};

static void add_values(GString *list, struct slice name, json_t *values, struct arena *arena) {
    for (size_t i = 0; i < policy_list_size(values) && list->len <= PAIRS_BYTES_MAX; i++) {
        struct slice text = policy_json_scalar(arena, policy_list_at(values, i));
        if (text.ptr)
            pair_list_add(list, name, text);
    }
}

static void add_inner(GString *list, const char *outer, json_t *object, struct arena *arena) {
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        g_autofree char *path = g_strconcat(outer, "/", name, NULL);
        add_values(list, slice_of(path), value, arena);
    }
}

static bool read_all(const struct web_token *token, struct arena *arena, struct slice *out,
                     struct error *err) {
    GString *list = g_string_new(NULL);
    pair_list_add(list, SLICE("aud"), token->audience);
    const char *name;
    json_t *value;
    json_object_foreach(token->claims, name, value) {
        if (g_str_equal(name, "oaud") || strlen(name) > NAME_BYTES_MAX)
            continue;
        add_values(list, slice_of(g_str_equal(name, "aud") ? "oaud" : name), value, arena);
        add_inner(list, name, value, arena);
    }
    *out = arena_take(arena, list);
    return out->len <= PAIRS_BYTES_MAX ||
           error_explain(err, ERR_BAD_WEB_TOKEN, "The token has too many claims.");
}

static bool read_tags(const struct web_token *token, struct arena *arena, struct slice *out,
                      struct error *err) {
    /* Keycloak puts the claim's object into a list. */
    json_t *claim = policy_list_at(json_object_get(token->claims, TAGS_CLAIM), 0);
    json_t *tags = json_object_get(claim, "principal_tags");
    GString *list = g_string_new(NULL);
    const char *name;
    json_t *values;
    json_object_foreach(tags, name, values) {
        add_values(list, slice_of(name), values, arena);
    }
    *out = arena_take(arena, list);
    struct slice key;
    struct slice value;
    size_t count = 0;
    for (struct slice rest = *out; pair_list_next(&rest, &key, &value); count++)
        if (!iam_tag_check(key, value, err))
            return false;
    return count <= IAM_TAGS_MAX || error_explain(err, ERR_SESSION_TOO_LARGE,
                                                  "A session has at most %d tags.", IAM_TAGS_MAX);
}

bool web_claims_read(const struct web_token *token, struct arena *arena, struct web_claims *out,
                     struct error *err) {
    if (!read_all(token, arena, &out->all, err))
        return false;
    GString *lasting = g_string_new(NULL);
    struct slice name;
    struct slice value;
    for (struct slice rest = out->all; pair_list_next(&rest, &name, &value);)
        for (const char *const *kept = session_claims; *kept; kept++)
            if (slice_is(name, *kept))
                pair_list_add(lasting, name, value);
    out->lasting = arena_take(arena, lasting);
    return read_tags(token, arena, &out->tags, err);
}
