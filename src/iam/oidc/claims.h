/* claims.h judges what a token says of its issuer, subject, audience and time.
 *
 * Threads: These functions keep no state, and read no clock, so any thread may call them. */
#pragma once

#include "src/iam/oidc/web_token.h"

enum {
    /* How far the provider's clock may be ahead. Expiry has no leeway. */
    CLAIMS_LEEWAY_SECONDS = 60,
    CLAIMS_SUBJECT_BYTES_MAX = 255,
};

/* The results of both functions borrow from the claims. */
MUST_USE bool claims_read_issuer(const json_t *claims, struct slice *url, struct error *err);
MUST_USE bool claims_check(json_t *claims, const struct issuer *issuer, uint64_t now_ms,
                           struct web_token *out, struct error *err);
