/* server.h is the HTTP/1.1 server. It runs a front end on a listening socket, and is the only user
 * of libmicrohttpd.
 *
 * Threads: Each connection has a thread of its own, which calls the front end. */
#pragma once

#include <sys/socket.h>

#include "src/http/exchange.h"
#include "src/http/tls/certificate.h"
#include "src/http/trusted_proxies.h"

struct http_server;

enum {
    NO_LISTENER = -1, /* As `listen_fd`: the server then only adopts connections. */
    /* A client that is still sending does not see an answer, so up to this much of a refused body
     * is read and discarded first. */
    REFUSED_BODY_MAX = 16 * MIB,
};

struct http_limits {
    unsigned connections_max; /* Further ones are closed at once. */
    /* How long a client may stay silent, take to send its headers, or lag behind the minimum rate
     * for a body (see watchdog.h). */
    uint64_t timeout_ms;
    struct trusted_proxies proxies; /* Only these may name another client. */
};

/* Takes ownership of the socket. The server speaks TLS unless the certificate is NULL. The
 * certificate must outlive the server. */
MUST_USE bool http_server_start(int listen_fd, struct http_limits limits,
                                struct certificate *certificate, struct front_end front_end,
                                struct http_server **out, struct error *err);
/* Takes ownership of a connection that the caller has accepted, and serves it. */
void http_server_adopt(struct http_server *server, int fd, const struct sockaddr *client,
                       socklen_t client_len);
/* Refuses new connections, waits up to `patience_ms` for running requests to end, and then closes
 * the connections that are left. Accepts NULL. */
void http_server_stop(struct http_server *server, uint64_t patience_ms);
