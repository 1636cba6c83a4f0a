/* protocol_sniff.h: tells from a client's first bytes which HTTP it speaks. It does no I/O. */
#pragma once

#include "src/base/slice.h"

enum {
    SNIFF_BYTES_MAX = 5 + 16 * KIB /* A TLS record. */
};

/* With more bytes needed than there are, the question is open. */
struct sniffed_protocol {
    size_t needed_bytes;
    bool is_http2;
};

/* Plain HTTP/2 opens with a preface. With TLS, it is among the protocols that the client offers. */
struct sniffed_protocol protocol_sniff(struct slice bytes, bool has_tls);
