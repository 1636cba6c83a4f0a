/* connection.h: one encrypted connection, which carries frames: a length, a kind and a body.
 * Invariants: No call waits for longer than the channel's patience without a byte moving.
 *             After a failure, only connection_close may follow.
 * Threads:    One at a time for a channel. Any thread may cut a set. */
#pragma once

#include "src/base/slice.h"
#include "src/peer/protocol.h"
#include "src/peer/tls.h"

enum {
    FRAME_BYTES_MAX = 64 * MIB
};

struct connection;

/* The channels that are given up together. Zeroed, it is ready. */
struct connection_set {
    GMutex lock;
    GQueue connections;
    bool is_closed;
};

/* Fails all that runs on them, at once. With `for_good`, later channels fail too. */
void connection_set_cut(struct connection_set *set, bool for_good);

/* Both return once the other side has shown that it has the secret. */
MUST_USE bool connection_dial(struct tls *tls, struct connection_set *set, const char *address,
                              uint64_t patience_ms, struct connection **out, struct error *err);
/* Takes the socket over, which must not block. The patience is for the whole handshake. */
MUST_USE bool connection_accept(struct tls *tls, struct connection_set *set, int fd,
                                uint64_t patience_ms, struct connection **out, struct error *err);
/* Accepts NULL. */
void connection_close(struct connection *connection);
typedef struct connection connection_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(connection_t, connection_close)

void connection_set_patience(struct connection *connection, uint64_t patience_ms);
void connection_move(struct connection *connection, struct connection_set *set);
/* False if it was cut, or if it has been idle for longer than that. */
bool connection_is_fresh(const struct connection *connection, uint64_t idle_ms_max);

/* A small frame waits for the next flush, so that several share a write. */
MUST_USE bool connection_put(struct connection *connection, enum frame_kind kind, struct slice body,
                             struct error *err);
MUST_USE bool connection_flush(struct connection *connection, struct error *err);
/* A put and a flush. */
MUST_USE bool connection_send(struct connection *connection, enum frame_kind kind,
                              struct slice body, struct error *err);
/* The same, with a body that is these pieces one after the other. */
MUST_USE bool connection_send_pieces(struct connection *connection, enum frame_kind kind,
                                     const struct slice *pieces, size_t count, struct error *err);
/* False if a receive would still have to wait after that time. */
bool connection_await_input(struct connection *connection, uint64_t patience_ms);
/* The body lasts until the next receive. The kind may be one that this build does not know. */
MUST_USE bool connection_receive(struct connection *connection, enum frame_kind *kind,
                                 struct slice *body, struct error *err);
