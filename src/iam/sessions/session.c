#include "src/iam/sessions/session.h"

#include "keys/schema/user_id.h"
#include "src/base/text.h"
#include "src/iam/sessions/session_key.h"
#include "src/iam/users/identity_load.h"
#include "src/iam/users/user_names.h"

/* As at AWS, so that people and scanners can tell a temporary key from a lasting one. */
#define ACCESS_KEY_PREFIX "ASIA"

enum {
    ACCESS_KEY_RANDOM_DIGITS = 16,
    SECRET_BYTES = 20,
    TOKEN_CHARACTERS_MAX = 2 * SESSION_BYTES_MAX,
};

static struct slice derive_secret(const struct session_key *key, struct slice plain,
                                  struct slice source_secret, struct arena *arena) {
    struct sha256 mac =
        sha256_hmac(sha256_slice(&key->for_secrets), arena_join(arena, plain, source_secret));
    return slice_of(hex_encode(arena, slice_at(mac.bytes, SECRET_BYTES)));
}

bool session_issue(const struct objects *objects, struct session *session,
                   struct slice source_secret, struct arena *arena, struct temporary_keys *out,
                   struct error *err) {
    struct slice digits = slice_head(user_random_access_key(arena), ACCESS_KEY_RANDOM_DIGITS);
    session->access_key = arena_join(arena, SLICE(ACCESS_KEY_PREFIX), digits);
    struct slice plain = session_encode(arena, session);
    if (plain.len > SESSION_BYTES_MAX)
        return error_explain(err, ERR_SESSION_TOO_LARGE,
                             "The session's policies and tags take %zu bytes, of at most %d.",
                             plain.len, SESSION_BYTES_MAX);
    struct session_key key;
    if (!session_key_ensure(objects, &key, err))
        return false;
    out->pair.access_key = session->access_key;
    out->pair.secret = derive_secret(&key, plain, source_secret, arena);
    out->token = slice_of(base64_encode(arena, box_seal(&key.for_tokens, plain, arena)));
    return true;
}

static bool find_lasting(const struct key_search *search, struct slice access_key,
                         struct key_holder *out, struct error *err) {
    *out = (struct key_holder){SLICE(ROOT_USER), search->root.secret,
                               .principal.id = SLICE(ROOT_USER)};
    return slice_equal(access_key, search->root.access_key) ||
           user_find_key(search->objects->vault, search->snapshot, access_key,
                         search->objects->wall_ms(), search->arena, out, err);
}

static bool refuse_ended(const char *cause, struct error *err) {
    return error_explain(err, ERR_INVALID_TOKEN, "The session has ended: %s.", cause);
}

/* Sets *out to the holder of the key that began the session, if one did. */
static bool find_source(const struct key_search *search, const struct session *session,
                        struct key_holder *out, struct error *err) {
    if (session->source_key.len) {
        bool is_found = find_lasting(search, session->source_key, out, err);
        if (!is_found && err->code != ERR_BAD_ACCESS_KEY)
            return false;
        return (is_found && slice_equal(out->principal.id, session->source_user)) ||
               refuse_ended("the key or the user that began it no longer works", err);
    }
    struct entity provider;
    *out = (struct key_holder){0};
    return entity_get(search->snapshot, ENTITY_PROVIDER, session->provider, search->arena,
                      &provider, err) &&
           ((provider.exists && provider.provider.serial == session->provider_serial) ||
            refuse_ended("its OpenID provider was deleted", err));
}

static bool assume_role(const struct key_search *search, const struct session *session,
                        struct key_holder *out, struct error *err) {
    struct entity role;
    if (!entity_get(search->snapshot, ENTITY_ROLE, session->role, search->arena, &role, err))
        return false;
    if (!role.exists || role.role.serial != session->role_serial)
        return refuse_ended("its role was deleted", err);
    if (!identity_load_role(search->snapshot, &role, search->arena, &out->principal, err))
        return false;
    out->user = user_id_name(out->principal.id);
    return true;
}

static bool open_token(const struct key_search *search, struct slice token, struct session_key *key,
                       struct slice *plain, struct error *err) {
    bool has_key;
    struct slice box;
    if (!session_key_find(search->objects->vault, search->snapshot, key, &has_key, err))
        return false;
    return (has_key && token.len <= TOKEN_CHARACTERS_MAX &&
            base64_decode(search->arena, token, &box) &&
            box_open(&key->for_tokens, box, search->arena, plain)) ||
           error_explain(err, ERR_INVALID_TOKEN,
                         "This store has not issued the session token. With lasting keys, unset "
                         "AWS_SESSION_TOKEN.");
}

static bool find_temporary(const struct key_search *search, struct slice access_key,
                           struct slice token, struct key_holder *out, struct error *err) {
    struct session_key key;
    struct slice plain;
    struct session *session = arena_new(search->arena, struct session, 1);
    if (!open_token(search, token, &key, &plain, err) || !session_decode(plain, session, err))
        return false;
    if (!slice_equal(session->access_key, access_key))
        return error_code(err, ERR_INVALID_TOKEN);
    if (session->expires_ms <= search->objects->wall_ms())
        return error_code(err, ERR_EXPIRED_TOKEN);
    if (!find_source(search, session, out, err) ||
        (session->role.len && !assume_role(search, session, out, err)))
        return false;
    out->source_secret = out->secret;
    out->secret = derive_secret(&key, plain, out->source_secret, search->arena);
    if (identity_load_session(search->snapshot, session, search->arena, &out->principal, err))
        return true;
    return err->code == ERR_NO_SUCH_USER && refuse_ended("one of its policies was deleted", err);
}

bool session_find_holder(const struct key_search *search, struct slice access_key,
                         struct slice token, struct key_holder *out, struct error *err) {
    if (token.len)
        return find_temporary(search, access_key, token, out, err);
    if (find_lasting(search, access_key, out, err))
        return true;
    return err->code == ERR_BAD_ACCESS_KEY &&
           slice_starts_with(access_key, SLICE(ACCESS_KEY_PREFIX)) &&
           error_explain(
               err, ERR_BAD_ACCESS_KEY,
               "This access key does not exist. A temporary one needs its session token.");
}
