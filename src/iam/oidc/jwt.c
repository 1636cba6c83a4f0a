#include "src/iam/oidc/jwt.h"

#include <jose/b64.h>

enum {
    HEADER,
    PAYLOAD,
    SIGNATURE,
    PARTS
};

static const struct jwt_algorithm algorithms[] = {
    {"RS256", "RSA", NULL},   {"RS384", "RSA", NULL},   {"RS512", "RSA", NULL},
    {"PS256", "RSA", NULL},   {"PS384", "RSA", NULL},   {"PS512", "RSA", NULL},
    {"ES256", "EC", "P-256"}, {"ES384", "EC", "P-384"}, {"ES512", "EC", "P-521"},
};

static void release_json(void *json) {
    json_decref(json);
}

static json_t *keep_in(struct arena *arena, json_t *json) {
    arena_on_release(arena, release_json, json);
    return json;
}

static bool decode_part(struct slice part, struct arena *arena, struct slice *out) {
    size_t len = jose_b64_dec_buf(part.ptr, part.len, NULL, 0);
    if (len == SIZE_MAX)
        return false;
    *out = slice_at(arena_alloc(arena, len + 1), len);
    return jose_b64_dec_buf(part.ptr, part.len, (char *)out->ptr, len) == len;
}

static bool split_parts(struct slice rest, struct arena *arena, struct slice encoded[PARTS],
                        struct slice decoded[PARTS]) {
    for (size_t i = 0; i < PARTS; i++) {
        if (!rest.ptr)
            return false;
        encoded[i] = slice_split(&rest, '.');
        if (!decode_part(encoded[i], arena, &decoded[i]))
            return false;
    }
    return !rest.ptr;
}

/* Parsers differ in which of two members of one name they keep, so both are refused. */
static json_t *load_object(struct slice text, struct arena *arena) {
    json_t *json = keep_in(arena, json_loadb(text.ptr, text.len, JSON_REJECT_DUPLICATES, NULL));
    return json_is_object(json) ? json : NULL;
}

static const struct jwt_algorithm *find_algorithm(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++)
        if (g_strcmp0(name, algorithms[i].name) == 0)
            return &algorithms[i];
    return NULL;
}

static bool read_header(const json_t *header, struct jwt *out, struct error *err) {
    out->algorithm = find_algorithm(json_string_value(json_object_get(header, "alg")));
    if (!out->algorithm)
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token's algorithm is not RS, PS or ES with 256, 384 or 512.");
    if (json_object_get(header, "crit"))
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token's header has critical extensions, and Talus knows none.");
    const json_t *key_id = json_object_get(header, "kid");
    if (key_id && !json_is_string(key_id))
        return error_explain(err, ERR_BAD_WEB_TOKEN, "The token's key id is not a string.");
    out->key_id = json_string_value(key_id);
    return true;
}

bool jwt_parse(struct slice token, struct arena *arena, struct jwt *out, struct error *err) {
    /* The SDKs send a token file as it is, with its last newline. */
    token = slice_trim(token);
    if (token.len > WEB_TOKEN_BYTES_MAX)
        return error_explain(err, ERR_BAD_WEB_TOKEN, "A token has at most %d bytes.",
                             WEB_TOKEN_BYTES_MAX);

    struct slice encoded[PARTS];
    struct slice decoded[PARTS];
    if (!split_parts(token, arena, encoded, decoded))
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token is not a signed JWT: three parts in base64url.");

    const json_t *header = load_object(decoded[HEADER], arena);
    out->claims = load_object(decoded[PAYLOAD], arena);
    if (!header || !out->claims)
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The token's header and claims must be JSON objects, each name once.");
    out->jws = keep_in(arena, json_pack("{s:s%, s:s%, s:s%}", "protected", encoded[HEADER].ptr,
                                        encoded[HEADER].len, "payload", encoded[PAYLOAD].ptr,
                                        encoded[PAYLOAD].len, "signature", encoded[SIGNATURE].ptr,
                                        encoded[SIGNATURE].len));
    return read_header(header, out, err);
}
