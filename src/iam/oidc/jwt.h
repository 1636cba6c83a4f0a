/* jwt.h takes a signed JSON Web Token apart (RFC 7515 and 7519), and checks its header. It
 * verifies neither the signature nor the claims.
 *
 * Invariants: Only asymmetric algorithms pass. The header's "jwk", "jku", "x5c" and "x5u" are never
 * read, since whoever wrote the token has chosen them.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/oidc/web_token.h"

struct jwt_algorithm {
    const char *name;
    const char *key_type;
    const char *curve; /* NULL for RSA. */
};

/* All of it lives as long as the arena. */
struct jwt {
    const struct jwt_algorithm *algorithm;
    const char *key_id; /* NULL if the header names none. */
    json_t *claims;     /* An object. */
    json_t *jws;        /* The three encoded parts, as libjose takes them. */
};

/* Ignores white space around the token. Fails with ERR_BAD_WEB_TOKEN. */
MUST_USE bool jwt_parse(struct slice token, struct arena *arena, struct jwt *out,
                        struct error *err);
