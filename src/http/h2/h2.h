/* h2.h runs a front end on one HTTP/2 connection. h2.c and h2_stream.c are the only users of
 * nghttp2.
 *
 * Invariants: A stream's flow-control window opens only as its handler consumes the body, so a
 * client cannot make the server buffer more.
 *
 * Threads: The connection has a thread, which reads the socket. Each stream has a thread too, whose
 * handlers may block. All of them hold the connection's lock while they touch the session or the
 * socket. */
#pragma once

#include "src/http/h1/server.h"
#include "src/http/h2/transport.h"

/* What all connections of a listener share. */
struct h2_service {
    struct front_end front_end;
    /* `connections_max` limits the streams of all connections together. */
    struct http_limits limits;
    atomic_uint streams;
    atomic_bool draining; /* Running requests may finish, but no new ones begin. */
};

/* Returns once the connection is over and all its handlers have ended. */
void h2_serve(struct h2_service *service, struct transport *transport,
              const struct sockaddr *client);
/* The body of a stream's thread. `data` is its struct h2_stream. */
void h2_stream_run(void *data);
