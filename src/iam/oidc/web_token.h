/* web_token.h verifies the tokens of OpenID Connect providers. Like all of this folder, it
 * knows nothing of the metadata.
 *
 * Invariants: A token counts only if a key that its issuer publishes has signed it. No error
 * repeats any part of a token, or of a provider's answer, to the client.
 *
 * Threads: Any thread may call these functions. web_token_verify may wait for the provider for
 * DISCOVERY_TIMEOUT_MS, so call it with no lock held and outside any transaction. */
#pragma once

#include <jansson.h>

#include "src/base/arena.h"
#include "src/base/error.h"

enum {
    WEB_TOKEN_BYTES_MAX = 20000,
    ISSUER_URL_BYTES_MAX = 255,
};

struct issuer {
    struct slice url;         /* With its scheme. A slash at its end makes no difference. */
    struct slice client_ids;  /* A name list: see keys/schema/name_list.h. */
    struct slice thumbprints; /* A name list of SHA-1 hashes, in hex of either case. */
};

/* All of it lives as long as the arena. */
struct web_token {
    struct slice subject;  /* 1 to 255 bytes of UTF-8, without ASCII control characters. */
    struct slice audience; /* The client id that matched. */
    json_t *claims;
};

/* Fails with ERR_VALIDATION. */
MUST_USE bool issuer_check_url(struct slice url, struct error *err);

/* Gives the claim "iss" as the token has it, with any slash at its end. Nothing is verified, and
 * there is no I/O. Fails with ERR_BAD_WEB_TOKEN. */
MUST_USE bool web_token_read_issuer(struct slice token, struct arena *arena, struct slice *url,
                                    struct error *err);

/* `now_ms` is the wall clock. Fails with ERR_BAD_WEB_TOKEN, ERR_EXPIRED_WEB_TOKEN or
 * ERR_PROVIDER_FAILS. */
MUST_USE bool web_token_verify(struct slice token, const struct issuer *issuer, uint64_t now_ms,
                               struct arena *arena, struct web_token *out, struct error *err);
