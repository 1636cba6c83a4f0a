/* server.h accepts other nodes' connections, and passes their calls and notices to handlers.
 *
 * Invariants: No handler hears from a node that lacks the secret or belongs to another cluster.
 *
 * Threads: Each connection has a thread. Its handlers run on that thread, and may block. */
#pragma once

#include "src/base/codec.h"
#include "src/peer/peer.h"

struct peer_request {
    uint64_t from;
    struct cursor body;
    GString *answer; /* Sent when the handler of a call succeeds. */
    struct connection *connection;
};

/* If the handler of a call fails, the caller gets the error. If the handler of a notice fails, the
 * connection is closed. */
typedef bool peer_handle_fn(void *context, struct peer_request *request, struct error *err);

struct peer_handler {
    peer_handle_fn *handle;
    void *context;
};

/* Sends one piece of a long answer, ahead of request->answer. */
MUST_USE bool peer_request_send_piece(struct peer_request *request, struct slice piece,
                                      struct error *err);
/* Fails unless the whole body was read, and was well-formed. */
MUST_USE bool peer_request_check(const struct peer_request *request, struct error *err);

/* The routes must outlive the server. */
struct peer_routes {
    struct peer_handler handlers[FRAME_KINDS];
    void (*on_hello)(void *context, const struct hello *hello);
    void *context;
};

struct peer_server;

/* Takes ownership of the listening socket. */
struct peer_server *peer_server_start(struct own_node *own, int fd,
                                      const struct peer_routes *routes);
/* Waits for running handlers. Accepts NULL. */
void peer_server_stop(struct peer_server *server);
