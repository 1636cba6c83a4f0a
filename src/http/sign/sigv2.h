/* sigv2.h: checks S3's Signature Version 2, in a header or in a presigned URL.
 * Invariants: The signature of an accepted request covers its method, bucket, key, subresources,
 *             Content-MD5, Content-Type and every x-amz-* header. It covers no other parameter or
 *             header, and the body only through those. */
#pragma once

#include "src/http/request.h"

struct sigv2_claim {
    bool is_presigned;
    struct slice access_key;
    struct slice signature;
    struct slice time;     /* As it is signed: Expires, Date, or nothing beside x-amz-date. */
    uint64_t signed_at_ms; /* 0 if it is presigned. */
};

/* What the server takes the request to be about. */
struct sigv2_resource {
    struct slice bucket; /* Both are empty where the request names none. */
    struct slice key;
    bool is_bucket_in_host;
    /* Whether the server has an operation of this name, beside those that S3 has always signed. */
    bool (*is_subresource)(const char *parameter);
};

/* For a request of SCHEME_V2. The claim is well-formed and in date. */
MUST_USE bool sigv2_read(const struct http_request *request, uint64_t now_ms,
                         struct sigv2_claim *out, struct error *err);
MUST_USE bool sigv2_verify(const struct http_request *request, const struct sigv2_claim *claim,
                           const struct sigv2_resource *resource, struct slice secret_key,
                           struct error *err);
/* The name is in lower case. */
bool sigv2_covers_header(const char *name);
