/* aws_chunked.h: decodes the aws-chunked framing of a body, however the network splits it.
 * Invariants: It holds one line and no data, so a chunk is handed on before its signature is
 *             checked. Nothing may be published before aws_chunked_end succeeds. */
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

/* The caller zeroes it and sets the first two fields. It holds no resources. */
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

/* Takes from *input until that is empty or *data is not. */
MUST_USE bool aws_chunked_decode(struct aws_chunked *decoder, struct slice *input,
                                 struct slice *data, struct error *err);
MUST_USE bool aws_chunked_end(struct aws_chunked *decoder, struct error *err);
