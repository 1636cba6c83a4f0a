#include "src/http/h2/protocol_sniff.h"

#include <gnutls/gnutls.h>

#include "src/base/codec.h"

#define PREFACE_START SLICE("PRI ")

enum {
    RECORD_HEADER_BYTES = 5,
    HANDSHAKE_HEADER_BYTES = 4,
    RECORD_HANDSHAKE = 22,
    EXTENSION_ALPN = 16,
};

static int read_extension(void *context, unsigned id, const unsigned char *data, unsigned size) {
    bool *offers_http2 = context;
    struct cursor protocols = {.rest = slice_skip(slice_at(data, size), 2)};
    while (id == EXTENSION_ALPN && cursor_has_more(&protocols))
        *offers_http2 |= slice_is(cursor_raw(&protocols, cursor_fixed(&protocols, 1)), "h2");
    return 0;
}

static struct sniffed_protocol read_client_hello(struct slice bytes) {
    struct cursor record = {.rest = bytes};
    if (bytes.len && cursor_fixed(&record, 1) != RECORD_HANDSHAKE)
        return (struct sniffed_protocol){.needed_bytes = 1};
    cursor_fixed(&record, 2);
    size_t len = cursor_fixed(&record, 2);
    struct sniffed_protocol sniffed = {.needed_bytes =
                                           MIN(RECORD_HEADER_BYTES + len, SNIFF_BYTES_MAX)};
    struct slice hello = slice_skip(cursor_raw(&record, len), HANDSHAKE_HEADER_BYTES);
    /* A ClientHello that cannot be parsed here is left to the handshake, which fails or settles on
     * HTTP/1.1. */
    if (!record.failed && hello.len)
        gnutls_ext_raw_parse(&sniffed.is_http2, read_extension,
                             &(gnutls_datum_t){(unsigned char *)hello.ptr, (unsigned)hello.len},
                             GNUTLS_EXT_RAW_FLAG_TLS_CLIENT_HELLO);
    return sniffed;
}

struct sniffed_protocol protocol_sniff(struct slice bytes, bool has_tls) {
    if (has_tls)
        return read_client_hello(bytes);
    return (struct sniffed_protocol){PREFACE_START.len, slice_starts_with(bytes, PREFACE_START)};
}
