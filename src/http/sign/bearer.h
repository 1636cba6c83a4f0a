/* bearer.h: tokens in an Authorization header. Only their hashes are stored. */
#pragma once

#include "src/http/request.h"

enum {
    TOKEN_BYTES_MAX = 256
};

/* The hash is in the arena. No message repeats the token. */
MUST_USE bool bearer_hash(struct slice token, struct arena *arena, struct slice *out,
                          struct error *err);
/* Absent if the request has none. */
struct slice bearer_token(const struct http_request *request);
/* Fails with ERR_BAD_TOKEN. */
MUST_USE bool bearer_require(const struct http_request *request, struct slice token_hash,
                             struct error *err);
