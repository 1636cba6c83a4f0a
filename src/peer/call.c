#include "src/peer/call.h"

static bool fail(struct call *call, struct error *err) {
    call_end(call);
    return error_wrap(err, "node " ID_FORMAT, call->id);
}

static enum connection_use use_of(enum frame_kind kind) {
    if (kind == CALL_STATE)
        return CONNECTION_LONG;
    return kind == CALL_FETCH ? CONNECTION_FETCH : CONNECTION_CALL;
}

bool call_begin(struct call *call, struct peers *peers, uint64_t id, enum frame_kind kind,
                struct slice body, struct error *err) {
    return call_begin_pieces(call, peers, id, kind, &body, 1, err);
}

bool call_begin_pieces(struct call *call, struct peers *peers, uint64_t id, enum frame_kind kind,
                       const struct slice *pieces, size_t count, struct error *err) {
    call_end(call);
    *call = (struct call){.id = id, .peer = peers_find(peers, id)};
    if (!call->peer)
        return error_set(err, ERR_NO_QUORUM, "node " ID_FORMAT " cannot be reached", id);
    if (!peer_take_connection(call->peer, use_of(kind), &call->connection, err))
        return fail(call, err);
    connection_set_patience(call->connection, CALL_PATIENCE_MS);
    return connection_send_pieces(call->connection, kind, pieces, count, err) || fail(call, err);
}

bool call_await(struct call *call, uint64_t patience_ms) {
    return connection_await_input(call->connection, patience_ms);
}

bool call_next(struct call *call, struct cursor *body, struct error *err) {
    g_assert(call->connection && !call->is_answered);
    enum frame_kind kind;
    bool received = answer_receive(call->connection, &kind, body, err);
    call->is_answered = kind == FRAME_DONE || kind == FRAME_FAILED;
    return received || fail(call, err);
}

void call_end(struct call *call) {
    if (call->connection)
        peer_give_back(call->peer, g_steal_pointer(&call->connection), call->is_answered);
}

/* An error code is sent as its position in this list, since enum error_code may be reordered. Any
 * other code is sent as ERR_INTERNAL. */
static const enum error_code sent_codes[] = {
    ERR_INTERNAL, ERR_NO_QUORUM, ERR_DISK_FULL, ERR_CORRUPT, ERR_MEMBERSHIP, ERR_UNAVAILABLE,
};

bool answer_send_failure(struct connection *connection, const struct error *failure,
                         struct error *err) {
    size_t position = G_N_ELEMENTS(sent_codes) - 1;
    while (position && sent_codes[position] != failure->code)
        position--;
    g_autoptr(GString) body = g_string_new(NULL);
    codec_put_varint(body, position);
    g_string_append(body, failure->cause);
    return connection_send(connection, FRAME_FAILED, slice_of_string(body), err);
}

bool answer_receive(struct connection *connection, enum frame_kind *kind, struct cursor *body,
                    struct error *err) {
    enum frame_kind received;
    *kind = FRAME_HELLO;
    *body = (struct cursor){0};
    if (!connection_receive(connection, &received, &body->rest, err))
        return false;
    if (received < FRAME_PIECE || received > FRAME_FAILED)
        return error_set(err, ERR_NO_QUORUM, "its answer is malformed");
    *kind = received;
    if (received != FRAME_FAILED)
        return true;
    size_t position = cursor_at_most(body, G_N_ELEMENTS(sent_codes) - 1);
    return error_set(err, sent_codes[position], "%.*s", SLICE_ARGS(body->rest));
}
