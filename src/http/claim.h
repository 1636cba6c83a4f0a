/* claim.h: what a request says about its SigV4 signature, in a header or in its query.
 * Invariants: A claim is well-formed and in date. Whether it is true is for sigv4_verify. */
#pragma once

#include "src/http/request.h"

struct claim {
    bool is_presigned;
    struct slice access_key;
    struct slice scope; /* DAY/REGION/SERVICE/aws4_request */
    struct slice signed_headers;
    struct slice signature;
    struct slice payload_hash;
    uint64_t signed_at_ms;
};

/* An unsigned request fails with ERR_ACCESS_DENIED. Any region is accepted. */
MUST_USE bool claim_read(const struct http_request *request, const char *service, uint64_t now_ms,
                         struct claim *out, struct error *err);

#define SIGV4_ALGORITHM "AWS4-HMAC-SHA256"
#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"
#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
