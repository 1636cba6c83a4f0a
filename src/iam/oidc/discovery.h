/* discovery.h fetches a provider's keys, by OpenID Connect Discovery: first its configuration, and
 * then the key set that this names. It also makes the requests of code_flow.h.
 *
 * Invariants: No redirect is followed. A provider that is reached by https cannot send Talus to
 * plain http. Both answers together take at most DISCOVERY_TIMEOUT_MS.
 *
 * Threads: Any thread may fetch, and blocks meanwhile. */
#pragma once

#include "src/iam/oidc/web_token.h"

enum {
    DISCOVERY_TIMEOUT_MS = 5 * SECOND_MS,
    DISCOVERY_DOCUMENT_BYTES_MAX = 256 * KIB,
};

/* The caller owns *out, a key set. Fails with ERR_PROVIDER_FAILS. */
MUST_USE bool discovery_fetch_keys(const struct issuer *issuer, json_t **out, struct error *err);
/* The same for the configuration, whose authorization_endpoint and token_endpoint are checked. */
MUST_USE bool discovery_fetch_endpoints(const struct issuer *issuer, json_t **out,
                                        struct error *err);
/* Posts a form to that token_endpoint. `basic_credentials` is in base64, or NULL. */
MUST_USE bool discovery_post_grant(const struct issuer *issuer, const char *url, const char *form,
                                   const char *basic_credentials, json_t **out, struct error *err);
