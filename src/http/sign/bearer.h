/* bearer.h checks bearer tokens, which a client sends in its Authorization header. Channels and KV
 * databases are protected by them. Only a token's SHA-256 is stored.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/http/request.h"

enum {
    TOKEN_BYTES_MAX = 256
};

/* Checks the token's form, and puts its hash in the arena. No error message repeats the token. */
MUST_USE bool bearer_hash(struct slice token, struct arena *arena, struct slice *out,
                          struct error *err);
/* Returns an absent slice if the request has no bearer token. */
struct slice bearer_token(const struct http_request *request);
/* Fails with ERR_BAD_TOKEN unless the request's token has this hash. */
MUST_USE bool bearer_require(const struct http_request *request, struct slice token_hash,
                             struct error *err);
