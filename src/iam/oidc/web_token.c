#include "src/iam/oidc/web_token.h"

#include "src/base/clock.h"
#include "src/iam/oidc/claims.h"
#include "src/iam/oidc/discovery.h"
#include "src/iam/oidc/key_cache.h"
#include "src/iam/oidc/key_set.h"
#include "src/iam/oidc/provider_url.h"

bool issuer_check_url(struct slice url, struct error *err) {
    if (url.len > ISSUER_URL_BYTES_MAX || provider_url_classify(url) == URL_REFUSED ||
        memchr(url.ptr, '?', url.len))
        return error_explain(err, ERR_VALIDATION,
                             "A provider's URL is like https://HOST/PATH, of at most %d bytes and "
                             "without a query. Only a loopback host may use http.",
                             ISSUER_URL_BYTES_MAX);
    return true;
}

bool web_token_read_issuer(struct slice token, struct arena *arena, struct slice *url,
                           struct error *err) {
    struct jwt jwt;
    return jwt_parse(token, arena, &jwt, err) && claims_read_issuer(jwt.claims, url, err);
}

static struct key_cache *shared_cache(void) {
    static struct key_cache cache = {.fetch = discovery_fetch_keys, .now_ms = clock_monotonic_ms};
    return &cache;
}

/* A provider may also replace a key and keep its id, so any failure asks for newer keys. */
static bool verify_signature(const struct jwt *jwt, const struct issuer *issuer,
                             struct error *err) {
    json_auto_t *cached = key_cache_get_fresh(shared_cache(), issuer);
    if (cached && key_set_verify(cached, jwt, err))
        return true;

    json_auto_t *newest = NULL;
    bool is_current = key_cache_refresh(shared_cache(), issuer, &newest, err);
    /* While the provider fails, a token of an unknown key may well be good. */
    struct error ignored;
    return newest && key_set_verify(newest, jwt, is_current ? err : &ignored);
}

bool web_token_verify(struct slice token, const struct issuer *issuer, uint64_t now_ms,
                      struct arena *arena, struct web_token *out, struct error *err) {
    struct jwt jwt;
    /* The signature comes before the claims, so that a forger learns no client id. */
    return jwt_parse(token, arena, &jwt, err) && verify_signature(&jwt, issuer, err) &&
           claims_check(jwt.claims, issuer, now_ms, out, err);
}
