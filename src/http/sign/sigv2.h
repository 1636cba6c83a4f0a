/* sigv2.h checks S3's Signature Version 2, in a header or in a presigned URL.
 *
 * Invariants: The signature of an accepted request covers its method, bucket, key, subresources,
 * Content-MD5, Content-Type and every x-amz-* header. It covers no other parameter or header, and
 * covers the body only through those headers.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/http/request.h"

struct sigv2_claim {
    bool is_presigned;
    struct slice access_key;
    struct slice signature;
    /* The time in the string to sign: Expires or Date, or empty if x-amz-date is sent. */
    struct slice time;
    uint64_t signed_at_ms; /* 0 if it is presigned. */
};

/* The bucket and the key that the server has resolved the request to. */
struct sigv2_resource {
    struct slice bucket; /* This and `key` are empty if the request names none. */
    struct slice key;
    bool is_bucket_in_host;
    /* Whether the query parameter selects an operation of this server. Such a parameter must be
     * signed, in addition to those that S3 has always signed. */
    bool (*is_subresource)(const char *parameter);
};

/* Reads the claim of a SCHEME_V2 request, and checks its form and its date. */
MUST_USE bool sigv2_read(const struct http_request *request, uint64_t now_ms,
                         struct sigv2_claim *out, struct error *err);
MUST_USE bool sigv2_verify(const struct http_request *request, const struct sigv2_claim *claim,
                           const struct sigv2_resource *resource, struct slice secret_key,
                           struct error *err);
/* Whether the signature covers this header. The name must be in lower case. */
bool sigv2_covers_header(const char *name);
