/* payload.h decodes and verifies the body of a request, in any of the forms that SigV4 allows:
 * unsigned, covered by one SHA-256, or aws-chunked.
 *
 * Invariants: It returns no more bytes than `size`. The bytes are verified only once payload_end
 * has succeeded.
 *
 * Threads: One thread at a time may use a payload. */
#pragma once

#include "src/http/sign/aws_chunked.h"

/* A payload holds no resources. It must not move, since its decoder points to its chain. */
struct payload {
    uint64_t size; /* Without framing, or LENGTH_UNKNOWN. */
    uint64_t received_bytes;
    struct signature_chain chain;
    bool is_chunked;
    struct aws_chunked decoder;
    struct hasher hasher; /* Runs if the request signed the whole body's hash. */
    bool is_hashed_by_caller;
    struct checksum signed_hash;
};

/* For a request without a SigV4 signature, the chain holds only the payload's hash. */
MUST_USE bool payload_begin(struct payload *payload, struct http_request *request,
                            const struct signature_chain *chain, struct error *err);
/* Returns the hasher of the signed hash, or NULL if there is none. The caller must then feed it all
 * decoded bytes before payload_end. Call it before the first of them. */
struct hasher *payload_take_hasher(struct payload *payload);

/* Consumes *input until it is empty or *data holds some decoded bytes. */
MUST_USE bool payload_decode(struct payload *payload, struct slice *input, struct slice *data,
                             struct error *err);
MUST_USE bool payload_end(struct payload *payload, struct error *err);

/* Returns the name in lower case, or an absent slice if the request announces no trailer. */
struct slice payload_trailer_name(const struct payload *payload);
/* Call this only after payload_end. */
struct slice payload_trailer_value(const struct payload *payload);
