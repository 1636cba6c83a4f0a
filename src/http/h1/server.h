/* server.h: runs a front end on a listening socket. The only user of libmicrohttpd.
 * Threads: One for each connection. */
#pragma once

#include <sys/socket.h>

#include "src/http/exchange.h"
#include "src/http/tls/certificate.h"

struct http_server;

enum {
    NO_LISTENER = -1, /* For a socket: the server then only adopts connections. */
    /* A client that is still sending does not see an answer, so this much of a refused body is
     * read first. */
    REFUSED_BODY_MAX = 16 * MIB,
};

struct http_limits {
    unsigned connections_max; /* Further ones are closed at once. */
    /* How long a client may be silent, take for its headers, or lag behind the least rate. */
    uint64_t timeout_ms;
};

/* Takes the socket over. It speaks TLS unless the certificate, which must outlive it, is NULL. */
MUST_USE bool http_server_start(int listen_fd, struct http_limits limits,
                                struct certificate *certificate, struct front_end front_end,
                                struct http_server **out, struct error *err);
/* Takes a connection over. */
void http_server_adopt(struct http_server *server, int fd, const struct sockaddr *client,
                       socklen_t client_len);
/* Refuses new connections, gives running requests the time to end, and then cuts what is left.
 * Accepts NULL. */
void http_server_stop(struct http_server *server, uint64_t patience_ms);
