/* code_flow.h is the node's part in OpenID Connect's authorization code flow: it finds where a
 * person signs in, and exchanges the code that comes back for an ID token.
 *
 * Invariants: Requests go only to the issuer and to the endpoints that its configuration names,
 * within the limits of discovery.h and key_cache.h. A token is returned only if it is verified, is
 * for this client, and has the nonce.
 *
 * Threads: Any thread may call these functions. They wait for the provider, as web_token_verify
 * does. */
#pragma once

#include "src/iam/oidc/web_token.h"

/* How this node is known to the provider. Zeroed, there is none. */
struct oidc_client {
    const char *issuer_url;
    const char *id;
    const char *secret; /* NULL for a public client. */
    const char *scopes;
};

struct code_grant {
    const char *code;
    const char *verifier; /* Of PKCE. */
    const char *redirect_uri;
    const char *nonce;
};

/* Both results live as long as the arena. */
MUST_USE bool code_flow_find_page(const struct issuer *issuer, struct arena *arena,
                                  const char **url, struct error *err);
MUST_USE bool code_flow_redeem(const struct issuer *issuer, const struct oidc_client *client,
                               const struct code_grant *grant, uint64_t now_ms, struct arena *arena,
                               struct slice *token, struct error *err);
