/* sign_on.c serves the two steps of the console's single sign-on that the page cannot take, since
 * it may reach no other origin and must not know the client's secret.
 *
 * Anybody may call them. They keep nothing between requests, so any node can take either step. The
 * provider is the one of the node's options, and no request can name another. */
#include "keys/schema/name_list.h"
#include "src/admin/handlers.h"
#include "src/iam/access/account.h"
#include "src/iam/entities/providers.h"

enum {
    /* A provider that hangs then holds few of the listener's connections. */
    RUNNING_MAX = 16,
    VERIFIER_BYTES_MIN = 43,
};

typedef bool sign_on_step(const struct admin_call *call, const struct issuer *issuer,
                          struct error *err);

static bool find_issuer(const struct admin_call *call, struct issuer *out, struct error *err) {
    const struct oidc_client *client = &call->service->oidc_client;
    struct arena *arena = &call->exchange->request.arena;
    if (!client->issuer_url)
        return error_explain(err, ERR_INVALID_REQUEST, "This node has no --oidc-provider.");
    g_autoptr(snapshot_t) snapshot = NULL;
    struct entity found;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !provider_find(snapshot, SLICE(ROOT_ACCOUNT), slice_of(client->issuer_url), arena, &found,
                       err))
        return false;
    if (!found.exists || !name_list_has(found.provider.client_ids, slice_of(client->id)))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "The operator has not registered the provider and the console's "
                             "client id in IAM.");
    *out = (struct issuer){found.provider.url,
                           name_list_set(arena, NO_SLICE, slice_of(client->id), true),
                           provider_thumbprints(arena, &found.provider)};
    return true;
}

static bool take_step(const struct admin_call *call, sign_on_step *step, struct error *err) {
    static atomic_uint running;
    struct issuer issuer;
    bool is_done = ++running <= RUNNING_MAX
                       ? find_issuer(call, &issuer, err) && step(call, &issuer, err)
                       : error_code(err, ERR_SLOW_DOWN);
    running--;
    return is_done;
}

static bool begin(const struct admin_call *call, const struct issuer *issuer, struct error *err) {
    const struct oidc_client *client = &call->service->oidc_client;
    const char *url;
    return code_flow_find_page(issuer, &call->exchange->request.arena, &url, err) &&
           call_reply(call, json_pack("{ss ss ss}", "authorization_endpoint", url, "client_id",
                                      client->id, "scope", client->scopes));
}

static bool finish(const struct admin_call *call, const struct issuer *issuer, struct error *err) {
    struct code_grant grant;
    if (!call_unpack(call, err, "{ss ss ss ss}", "code", &grant.code, "code_verifier",
                     &grant.verifier, "redirect_uri", &grant.redirect_uri, "nonce", &grant.nonce))
        return false;
    /* A provider takes an empty verifier for none, and would redeem a code that had no PKCE. */
    if (strlen(grant.verifier) < VERIFIER_BYTES_MIN || !*grant.nonce)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A sign-in has a nonce, and a verifier of at least %d bytes.",
                             VERIFIER_BYTES_MIN);
    struct slice token;
    return code_flow_redeem(issuer, &call->service->oidc_client, &grant,
                            call->node->objects->wall_ms(), &call->exchange->request.arena, &token,
                            err) &&
           call_reply(call, json_pack("{ss}", "id_token", token.ptr));
}

bool admin_begin_sign_on(const struct admin_call *call, struct error *err) {
    return take_step(call, begin, err);
}

bool admin_finish_sign_on(const struct admin_call *call, struct error *err) {
    return take_step(call, finish, err);
}
