/* call.h sends one request to another node and reads the answer. To ask several nodes at once,
 * begin all the calls and then read each answer.
 *
 * Invariants: A call fails at once if the node is down or goes down, and also after 20 s of
 * silence. The exception is CALL_STATE: a copy of the state that is under way survives lost pings.
 *
 * Threads: One thread at a time may use a call. */
#pragma once

#include "src/peer/peers.h"

enum {
    CALL_PATIENCE_MS = 20000
};

/* A zeroed call is ready for use. */
struct call {
    uint64_t id;
    struct peer *peer;
    struct connection *connection; /* NULL unless the call is under way. */
    bool is_answered;
};

/* Sends a request to node `id`. If `call` still holds an earlier call, that one is ended first. */
MUST_USE bool call_begin(struct call *call, struct peers *peers, uint64_t id, enum frame_kind kind,
                         struct slice body, struct error *err);
MUST_USE bool call_begin_pieces(struct call *call, struct peers *peers, uint64_t id,
                                enum frame_kind kind, const struct slice *pieces, size_t count,
                                struct error *err);
/* Waits until call_next has a frame or a failure to report. Returns false on a timeout. */
bool call_await(struct call *call, uint64_t patience_ms);
/* Reads the next frame of the answer, and sets is_answered if it is the last. The body is valid
 * until the next operation on this call. */
MUST_USE bool call_next(struct call *call, struct cursor *body, struct error *err);
/* Gives the connection back. The answer need not have been read. */
void call_end(struct call *call);
#define AUTO_CALL AUTO(call_end) struct call

/* The peer server and the pings, which have connections of their own, use these two directly. */
MUST_USE bool answer_send_failure(struct connection *connection, const struct error *failure,
                                  struct error *err);

/* On success, sets *kind to FRAME_PIECE or FRAME_DONE. On failure, FRAME_FAILED means that the
 * other node sent the error and the connection is still usable, and FRAME_HELLO means that the
 * connection is broken. */
MUST_USE bool answer_receive(struct connection *connection, enum frame_kind *kind,
                             struct cursor *body, struct error *err);
