/* sigv4.h: checks AWS Signature Version 4, on a request and on the chunks of its body.
 * Invariants: The signature of an accepted request covers its method, path, query, Host and every
 *             x-amz-* header. */
#pragma once

#include "src/base/date.h"
#include "src/base/hash/checksum.h"
#include "src/http/sign/signature_fields.h"

struct credentials {
    const char *access_key;
    const char *secret_key;
};

/* Each signature in a body is chained to the one before it, and the first to the request's. */
struct signature_chain {
    struct sha256 key;
    struct date_text signed_at;
    struct slice scope;
    struct slice payload_hash; /* As the request declares it. */
    struct sha256 last;
};

MUST_USE bool sigv4_verify_claim(const struct http_request *request, const struct claim *claim,
                                 const char *secret_key, struct signature_chain *out,
                                 struct error *err);
/* Reads the claim too, for a service that has one pair of keys. */
MUST_USE bool sigv4_verify(const struct http_request *request,
                           const struct credentials *credentials, const char *service,
                           uint64_t now_ms, struct signature_chain *out, struct error *err);
MUST_USE bool sigv4_verify_chunk(struct signature_chain *chain, const struct checksum *sha256,
                                 struct slice signature, struct error *err);
/* `trailers` is "name:value\n" for each. */
MUST_USE bool sigv4_verify_trailers(struct signature_chain *chain, struct slice trailers,
                                    struct slice signature, struct error *err);
/* A form's policy is signed as it is sent, in base64. */
MUST_USE bool sigv4_verify_policy(struct slice policy, struct slice scope, const char *secret_key,
                                  struct slice signature, struct error *err);
