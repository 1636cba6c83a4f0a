/* write.c handles a POST to a channel, which appends the messages in its body. */
#include "src/apps/channel/call.h"

enum {
    BODY_BYTES_MAX = 4 * MIB,
    /* The bytes are held as the body, its messages, the transaction and the Raft log entry. */
    BODY_COPIES = 4,
};

bool channel_begin_write(struct channel_call *call, struct error *err) {
    if (call->channel.record.write_format == FORMAT_NONE)
        return error_explain(err, ERR_INVALID_REQUEST, "Clients cannot write to this channel.");
    call->body =
        (struct bounded_body){BODY_BYTES_MAX, call->objects->budget, .copies = BODY_COPIES};
    return bounded_body_expect(&call->body, &call->exchange->request, err);
}

bool channel_handle_write(struct channel_call *call, struct error *err) {
    const struct channel_record *record = &call->channel.record;
    struct message_batch batch;
    size_t saved;
    if (!parse_write(&call->exchange->request, record, slice_of_string(call->body.bytes), &batch,
                     err) ||
        !channel_append(call->objects, &call->channel, &batch, &saved, err))
        return false;
    /* A 202 does not promise that the messages are saved, but it too is sent after the commit. */
    if (record->acknowledges_instantly)
        return channel_reply(call->exchange, 202, NULL, NULL, NULL);
    return channel_reply(call->exchange, 201, NULL, "saved", json_integer((json_int_t)saved));
}
