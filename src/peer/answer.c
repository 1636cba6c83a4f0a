#include "src/peer/answer.h"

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
