/* protocol_sniff.h tells from a client's first bytes whether it speaks HTTP/1.1 or HTTP/2. It does
 * no I/O.
 *
 * Threads: The function keeps no state, so any thread may call it. */
#pragma once

#include "src/base/slice.h"

enum {
    SNIFF_BYTES_MAX = 5 + 16 * KIB /* A TLS record. */
};

/* `is_http2` is valid only if at least `needed_bytes` were given. Otherwise the caller waits for
 * that many and asks again. */
struct sniffed_protocol {
    size_t needed_bytes;
    bool is_http2;
};

/* Without TLS, an HTTP/2 client opens with a preface. With TLS, it offers "h2" by ALPN in its
 * ClientHello. */
struct sniffed_protocol protocol_sniff(struct slice bytes, bool has_tls);
