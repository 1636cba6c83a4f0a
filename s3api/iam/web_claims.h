/* web_claims.h turns the claims of a verified web token into what conditions and sessions use.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/oidc/web_token.h"

/* Each of these is a pair list, in which a name may have several values. */
struct web_claims {
    /* Every claim with a string, a number, a boolean or a list of those. One inside an object is
     * named OUTER/INNER. `aud` is the client id that matched, and `oaud` the token's own. */
    struct slice all;
    struct slice lasting; /* Those that a session keeps. */
    struct slice tags;    /* The session tags, from the claim that AWS defines for them. */
};

MUST_USE bool web_claims_read(const struct web_token *token, struct arena *arena,
                              struct web_claims *out, struct error *err);
