/* payload.h: the bytes of a signed request's body, in any of the forms that SigV4 allows.
 * Invariants: It hands on no more bytes than `size`. They are genuine once payload_end succeeds. */
#pragma once

#include "src/http/sign/aws_chunked.h"

/* It holds no resources, and must not move. */
struct payload {
    uint64_t size; /* Without framing, or LENGTH_UNKNOWN. */
    uint64_t received_bytes;
    struct signature_chain chain;
    bool is_chunked;
    struct aws_chunked decoder;
    struct hasher hasher; /* Runs if the request signed the whole body's hash. */
    struct checksum signed_hash;
};

/* For a request without a SigV4 signature, the chain holds only the payload's hash. */
MUST_USE bool payload_begin(struct payload *payload, struct http_request *request,
                            const struct signature_chain *chain, struct error *err);
/* Takes from *input until that is empty or *data is not. */
MUST_USE bool payload_decode(struct payload *payload, struct slice *input, struct slice *data,
                             struct error *err);
MUST_USE bool payload_end(struct payload *payload, struct error *err);

/* In lower case, or absent if the request announces no trailer. */
struct slice payload_trailer_name(const struct payload *payload);
/* After payload_end. */
struct slice payload_trailer_value(const struct payload *payload);
