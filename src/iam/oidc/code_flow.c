#include "src/iam/oidc/code_flow.h"

#include "src/base/clock.h"
#include "src/iam/oidc/discovery.h"
#include "src/iam/oidc/key_cache.h"

/* Anybody can begin to sign in, so the endpoints are kept and fetched as sparingly as keys are. */
static bool find_endpoints(const struct issuer *issuer, json_t **out, struct error *err) {
    static struct key_cache cache = {.fetch = discovery_fetch_endpoints,
                                     .now_ms = clock_monotonic_ms};
    *out = key_cache_get_fresh(&cache, issuer);
    return *out || key_cache_refresh(&cache, issuer, out, err) || *out;
}

static const char *text_of(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

bool code_flow_find_page(const struct issuer *issuer, struct arena *arena, const char **url,
                         struct error *err) {
    json_auto_t *endpoints = NULL;
    if (!find_endpoints(issuer, &endpoints, err))
        return false;
    *url = arena_printf(arena, "%s", text_of(endpoints, "authorization_endpoint"));
    return true;
}

static void add_field(GString *form, const char *name, const char *value) {
    g_string_append_printf(form, "%s%s=", form->len ? "&" : "", name);
    g_string_append_uri_escaped(form, value, NULL, false);
}

/* A provider that lists no methods takes the secret by HTTP's Basic scheme. */
static bool takes_basic(const json_t *endpoints) {
    const json_t *methods = json_object_get(endpoints, "token_endpoint_auth_methods_supported");
    for (size_t i = 0; i < json_array_size(methods); i++)
        if (g_strcmp0(json_string_value(json_array_get(methods, i)), "client_secret_basic") == 0)
            return true;
    return json_array_size(methods) == 0;
}

static bool request_token(const struct issuer *issuer, const struct oidc_client *client,
                          const struct code_grant *grant, json_t **out, struct error *err) {
    json_auto_t *endpoints = NULL;
    if (!find_endpoints(issuer, &endpoints, err))
        return false;
    g_autoptr(GString) form = g_string_new(NULL);
    add_field(form, "grant_type", "authorization_code");
    add_field(form, "code", grant->code);
    add_field(form, "code_verifier", grant->verifier);
    add_field(form, "redirect_uri", grant->redirect_uri);
    g_autofree char *credentials = NULL;
    if (client->secret && takes_basic(endpoints)) {
        /* RFC 6749 escapes both parts before it joins them. */
        g_autofree char *id = g_uri_escape_string(client->id, NULL, false);
        g_autofree char *secret = g_uri_escape_string(client->secret, NULL, false);
        g_autofree char *pair = g_strjoin(":", id, secret, NULL);
        credentials = g_base64_encode((const guchar *)pair, strlen(pair));
    } else {
        add_field(form, "client_id", client->id);
        if (client->secret)
            add_field(form, "client_secret", client->secret);
    }
    return discovery_post_grant(issuer, text_of(endpoints, "token_endpoint"), form->str,
                                credentials, out, err);
}

bool code_flow_redeem(const struct issuer *issuer, const struct oidc_client *client,
                      const struct code_grant *grant, uint64_t now_ms, struct arena *arena,
                      struct slice *token, struct error *err) {
    json_auto_t *answer = NULL;
    if (!request_token(issuer, client, grant, &answer, err))
        return false;
    if (!text_of(answer, "id_token"))
        return error_explain(err, ERR_PROVIDER_FAILS, "The provider's answer has no ID token.");
    *token = arena_copy(arena, slice_of(text_of(answer, "id_token")));
    struct web_token verified;
    if (!web_token_verify(*token, issuer, now_ms, arena, &verified, err))
        return false;
    if (!slice_is(verified.audience, client->id))
        return error_explain(err, ERR_BAD_WEB_TOKEN, "The token is for another client.");
    return g_strcmp0(text_of(verified.claims, "nonce"), grant->nonce) == 0 ||
           error_explain(err, ERR_BAD_WEB_TOKEN, "The token's nonce is not that of this sign-in.");
}
