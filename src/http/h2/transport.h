/* transport.h reads and writes the socket of an HTTP/2 connection, with or without TLS. Only
 * transport_start_tls blocks.
 *
 * Threads: One thread at a time may use a transport. */
#pragma once

#include "src/http/tls/certificate.h"

/* A transport with only `fd` set is ready for use without TLS. */
struct transport {
    int fd;
    void *tls;
    struct key_pair *key_pair;
};

/* Performs the handshake. Call transport_close afterwards even if it fails. */
MUST_USE bool transport_start_tls(struct transport *transport, struct certificate *certificate,
                                  uint64_t timeout_ms);
/* Ends the TLS session, if there is one, but leaves the socket open. */
void transport_close(struct transport *transport);

/* Both return false once the connection is over, and set *len to 0 if they would block. A write
 * that would block must be repeated with the same bytes. */
MUST_USE bool transport_read(struct transport *transport, char *out, size_t room, size_t *len);
MUST_USE bool transport_write(struct transport *transport, struct slice bytes, size_t *len);
/* Whether TLS has buffered input, which a poll of the socket would not show. */
bool transport_has_unread(struct transport *transport);
