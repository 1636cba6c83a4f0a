/* h2.h: runs a front end on one HTTP/2 connection. With h2_stream.c, the only user of nghttp2.
 * Invariants: A stream's window opens only as its handler takes the body, so a client cannot pile
 *             bytes up.
 * Threads:    The connection has one, which reads, and each stream has one, whose handlers block.
 *             All hold the connection's lock while they touch the session or the socket. */
#pragma once

#include "src/http/h1/server.h"
#include "src/http/h2/transport.h"

/* What all connections of a listener share. */
struct h2_service {
    struct front_end front_end;
    struct http_limits limits; /* Its limit of connections holds for all their streams together. */
    atomic_uint streams;
    atomic_bool draining; /* Running requests end, and no others begin. */
};

/* Returns once the connection is over and all its handlers have ended. */
void h2_serve(struct h2_service *service, struct transport *transport,
              const struct sockaddr *client);
void h2_stream_run(void *data);
