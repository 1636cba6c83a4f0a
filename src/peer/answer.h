/* answer.h writes and reads the frames that answer a call. The peer server sends failures through
 * it, and callers receive every answer through it.
 *
 * Threads: These functions keep no state. The rules of the connection apply. */
#pragma once

#include "src/base/codec.h"
#include "src/peer/connection.h"

MUST_USE bool answer_send_failure(struct connection *connection, const struct error *failure,
                                  struct error *err);

/* On success, sets *kind to FRAME_PIECE or FRAME_DONE. On failure, FRAME_FAILED means that the
 * other node sent the error and the connection is still usable, and FRAME_HELLO means that the
 * connection is broken. */
MUST_USE bool answer_receive(struct connection *connection, enum frame_kind *kind,
                             struct cursor *body, struct error *err);
