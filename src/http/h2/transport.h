/* transport.h: the socket of an HTTP/2 connection, plain or with TLS. No call blocks but the first.
 * Threads: One at a time. */
#pragma once

#include "src/http/tls/certificate.h"

/* With only the socket set, it is plain. */
struct transport {
    int fd;
    void *tls;
    struct key_pair *key_pair;
};

/* After a failure too, end with transport_close. */
MUST_USE bool transport_start_tls(struct transport *transport, struct certificate *certificate,
                                  uint64_t timeout_ms);
/* It leaves the socket open. */
void transport_close(struct transport *transport);

/* Both are false once the connection is over, and give 0 bytes if they would block. A write that
 * gave 0 must be repeated with the same bytes. */
MUST_USE bool transport_read(struct transport *transport, char *out, size_t room, size_t *len);
MUST_USE bool transport_write(struct transport *transport, struct slice bytes, size_t *len);
/* Whether it has bytes that a poll of the socket would not show. */
bool transport_has_unread(struct transport *transport);
