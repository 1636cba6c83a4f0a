/* answer.h: the frames that answer a call, for both sides. */
#pragma once

#include "src/base/codec.h"
#include "src/peer/connection.h"

MUST_USE bool answer_send_failure(struct connection *connection, const struct error *failure,
                                  struct error *err);

/* Sets *kind to FRAME_PIECE or FRAME_DONE on success. With FRAME_FAILED the error is the other
 * side's, and the channel is still good; with FRAME_HELLO it is not. */
MUST_USE bool answer_receive(struct connection *connection, enum frame_kind *kind,
                             struct cursor *body, struct error *err);
