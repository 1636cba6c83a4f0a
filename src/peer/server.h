/* server.h: accepts other nodes' connections, and hands their calls and notices to handlers.
 * Invariants: No handler hears from a node that lacks the secret, or is of another cluster.
 * Threads:    One for each connection, on which its handlers run and may block. */
#pragma once

#include "src/base/codec.h"
#include "src/peer/peer.h"

struct peer_request {
    uint64_t from;
    struct cursor body;
    GString *answer; /* Sent when the handler of a call succeeds. */
    struct connection *connection;
};

/* The failure of a notice's handler ends the connection. */
typedef bool peer_handle_fn(void *context, struct peer_request *request, struct error *err);

struct peer_handler {
    peer_handle_fn *handle;
    void *context;
};

/* For an answer in pieces. */
MUST_USE bool peer_request_send_piece(struct peer_request *request, struct slice piece,
                                      struct error *err);
/* Fails unless the whole body was read, and was well-formed. */
MUST_USE bool peer_request_check(const struct peer_request *request, struct error *err);

/* It must outlive the server. */
struct peer_routes {
    struct peer_handler handlers[FRAME_KINDS];
    void (*greeted)(void *context, const struct hello *hello);
    void *context;
};

struct peer_server;

/* Takes the listening socket over. */
struct peer_server *peer_server_start(struct own_node *own, int fd,
                                      const struct peer_routes *routes);
/* Waits for running handlers. Accepts NULL. */
void peer_server_stop(struct peer_server *server);
