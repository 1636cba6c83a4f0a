/* aws_chunked.h decodes the aws-chunked framing of a request body, however the network splits it,
 * and checks the signatures in it. A chunk here is a piece of that framing, not a stored chunk.
 *
 * Invariants: The decoder buffers one line and no data, so it returns a chunk's bytes before it has
 * checked their signature. The caller must publish nothing until aws_chunked_end succeeds.
 *
 * Threads: One thread at a time may use a decoder. */
#pragma once

#include "src/http/sign/sigv4.h"

enum {
    CHUNK_LINE_MAX = 256,
    TRAILER_LINES_MAX = 8,
};

enum chunked_state {
    CHUNKED_AT_SIZE,
    CHUNKED_IN_DATA,
    CHUNKED_AFTER_DATA,
    CHUNKED_IN_TRAILERS,
};

/* The caller zeroes the struct and sets the first two fields. It holds no resources. */
struct aws_chunked {
    struct signature_chain *chain; /* NULL if the chunks are not signed. */
    struct slice trailer_name;     /* The one trailer that must come, or absent. */

    enum chunked_state state;
    char line[CHUNK_LINE_MAX];
    size_t line_len;
    uint64_t data_left;
    struct hasher hasher;
    struct sha256_text signature; /* Of the current chunk. */
    size_t trailer_lines;
    bool has_trailer;
    bool trailer_is_signed;
    char trailer_value[CHUNK_LINE_MAX];
};

/* Consumes *input until it is empty or *data holds some decoded bytes. */
MUST_USE bool aws_chunked_decode(struct aws_chunked *decoder, struct slice *input,
                                 struct slice *data, struct error *err);
MUST_USE bool aws_chunked_end(struct aws_chunked *decoder, struct error *err);
