/* sigv4.h checks AWS Signature Version 4: on a request, on the aws-chunked pieces of its body, and
 * on the policy of an HTML form. It also signs the requests that Talus sends.
 *
 * Invariants: The signature of an accepted request covers its method, path, query, Host and every
 * x-amz-* header.
 *
 * Threads: Any thread may call these functions. One thread at a time may use a chain. */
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
/* Reads the request's claim and verifies it, for a service that has only one pair of keys. */
MUST_USE bool sigv4_verify(const struct http_request *request,
                           const struct credentials *credentials, const char *service,
                           uint64_t now_ms, struct signature_chain *out, struct error *err);
MUST_USE bool sigv4_verify_chunk(struct signature_chain *chain, const struct checksum *sha256,
                                 struct slice signature, struct error *err);
/* `trailers` holds "name:value\n" for each trailer. */
MUST_USE bool sigv4_verify_trailers(struct signature_chain *chain, struct slice trailers,
                                    struct slice signature, struct error *err);
/* A form's policy is signed as it is sent, in base64. */
MUST_USE bool sigv4_verify_policy(struct slice policy, struct slice scope, const char *secret_key,
                                  struct slice signature, struct error *err);

/* Signs a request to another S3 server. It sorts the headers, which must include Host, and adds
 * those of the signature from the arena. */
void sigv4_sign(struct http_request *request, const struct credentials *credentials,
                struct slice region, const char *payload_hash, uint64_t now_ms,
                struct arena *arena);
