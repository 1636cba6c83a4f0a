/* connection.h provides an encrypted connection between two nodes. A connection carries frames,
 * each of which has a length, a kind and a body.
 *
 * Invariants: No function waits for longer than the connection's timeout, `patience_ms`, without a
 * byte moving. After a failure, the only valid operation is connection_close.
 *
 * Threads: One thread at a time may use a connection. Any thread may cut a connection_set. */
#pragma once

#include "src/base/slice.h"
#include "src/peer/protocol.h"
#include "src/peer/tls.h"

enum {
    FRAME_BYTES_MAX = 64 * MIB
};

struct connection;

/* A group of connections that can be aborted together. A zeroed set is ready for use. */
struct connection_set {
    GMutex lock;
    GQueue connections;
    bool is_closed;
};

/* Shuts down every connection in the set, so that operations on them fail at once. With `for_good`,
 * connections that join the set later fail too. */
void connection_set_cut(struct connection_set *set, bool for_good);

/* Dialling and accepting both succeed only once the other side has proved that it has the
 * secret. */
MUST_USE bool connection_dial(struct tls *tls, struct connection_set *set, const char *address,
                              uint64_t patience_ms, struct connection **out, struct error *err);
/* Takes ownership of the socket, which must be non-blocking. `patience_ms` limits the whole
 * handshake. */
MUST_USE bool connection_accept(struct tls *tls, struct connection_set *set, int fd,
                                uint64_t patience_ms, struct connection **out, struct error *err);
/* Accepts NULL. */
void connection_close(struct connection *connection);
typedef struct connection connection_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(connection_t, connection_close)

void connection_set_patience(struct connection *connection, uint64_t patience_ms);
void connection_move(struct connection *connection, struct connection_set *set);
/* Returns false if the connection was cut, or has been idle for longer than `idle_ms_max`. */
bool connection_is_fresh(const struct connection *connection, uint64_t idle_ms_max);

/* Buffers a small frame until the next flush, so that several frames share one write. */
MUST_USE bool connection_put(struct connection *connection, enum frame_kind kind, struct slice body,
                             struct error *err);
MUST_USE bool connection_flush(struct connection *connection, struct error *err);
/* Does the work of connection_put followed by connection_flush. */
MUST_USE bool connection_send(struct connection *connection, enum frame_kind kind,
                              struct slice body, struct error *err);
/* Like connection_send, with the concatenation of the pieces as the body. */
MUST_USE bool connection_send_pieces(struct connection *connection, enum frame_kind kind,
                                     const struct slice *pieces, size_t count, struct error *err);
/* Waits for input. Returns false if connection_receive would still block after `patience_ms`. */
bool connection_await_input(struct connection *connection, uint64_t patience_ms);
/* The body is valid until the next receive. The kind may be one that this build does not know. */
MUST_USE bool connection_receive(struct connection *connection, enum frame_kind *kind,
                                 struct slice *body, struct error *err);
