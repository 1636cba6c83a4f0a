/* signature_fields.h finds out which signature scheme a request uses, and reads the fields of a
 * SigV4 signature from its header or its query. Those fields are called a claim, since nothing has
 * verified them yet.
 *
 * Invariants: A claim that claim_read returns is well-formed, and its date is acceptable. Whether
 * its signature is right is for sigv4.h to check.
 *
 * Threads: These functions keep no state, so any thread may call them. */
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

/* The scheme that a request tries to use, even if some of that scheme's fields are missing. */
enum scheme {
    SCHEME_NONE,
    SCHEME_V2,
    SCHEME_V4,
};

/* Refuses two signatures at once, and an Authorization header of any other kind. */
MUST_USE bool claim_scheme(const struct http_request *request, enum scheme *out, struct error *err);
/* Reads the time from x-amz-date, or else from Date. It must be within 15 minutes of now. */
MUST_USE bool claim_header_date(const struct http_request *request, uint64_t now_ms,
                                uint64_t *signed_at_ms, struct error *err);
/* Always fails, with a message that tells the client to sign with SigV4. */
MUST_USE bool claim_demand_v4(struct error *err);
/* An unsigned request fails with ERR_ACCESS_DENIED. Any region is accepted. */
MUST_USE bool claim_read(const struct http_request *request, const char *service, uint64_t now_ms,
                         struct claim *out, struct error *err);
/* The same for any other service than S3, whose signature always covers the body. `payload_hash` is
 * the SHA-256 of that, in hex. */
MUST_USE bool claim_read_for_body(const struct http_request *request, const char *service,
                                  struct slice payload_hash, uint64_t now_ms, struct claim *out,
                                  struct error *err);

#define SIGV4_ALGORITHM "AWS4-HMAC-SHA256"
#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"
#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
