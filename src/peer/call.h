/* call.h: one request to another node, and its answer. Several can be under way at once: begin
 * them all, and then read each.
 * Invariants: It fails at once if the node is down or goes down, and after 20 s of silence. A copy
 *             of the state outlasts lost pings.
 * Threads:    One at a time. */
#pragma once

#include "src/peer/peers.h"

enum {
    CALL_PATIENCE_MS = 20000
};

/* Zeroed, it is ready. */
struct call {
    uint64_t id;
    struct peer *peer;
    struct connection *connection; /* NULL unless it is under way. */
    bool is_answered;
};

/* Ends the one before it first. */
MUST_USE bool call_begin(struct call *call, struct peers *peers, uint64_t id, enum frame_kind kind,
                         struct slice body, struct error *err);
MUST_USE bool call_begin_pieces(struct call *call, struct peers *peers, uint64_t id,
                                enum frame_kind kind, const struct slice *pieces, size_t count,
                                struct error *err);
/* False if nothing has come, and nothing has failed, within that time. */
bool call_await(struct call *call, uint64_t patience_ms);
/* Reads a piece, or else the last frame, and then sets is_answered. The body lasts until the next
 * function of this call. */
MUST_USE bool call_next(struct call *call, struct cursor *body, struct error *err);
/* The answer need not have been read. */
void call_end(struct call *call);
#define AUTO_CALL AUTO(call_end) struct call
