#include "src/peer/hello.h"

#include "src/base/codec.h"

bool hello_check_compatible(const struct hello *own, const struct hello *other, struct error *err) {
    if (other->format > own->newest_format)
        return error_set(err, ERR_ACCESS_DENIED,
                         "its store has the newer format %" PRIu64
                         ", and this version reads %" PRIu64 ": upgrade this node",
                         other->format, own->newest_format);
    if (own->format > other->newest_format)
        return error_set(err, ERR_ACCESS_DENIED,
                         "its version of Talus reads format %" PRIu64 ", and the store has %" PRIu64
                         ": upgrade that node",
                         other->newest_format, own->format);
    if (!own->cluster_id || !other->cluster_id || own->cluster_id == other->cluster_id)
        return true;
    if (own->lineage == other->lineage)
        return error_set(err, ERR_ACCESS_DENIED,
                         "it belongs to another cluster since a recovery: the node that was left "
                         "out needs 'talus recover follow'");
    return error_set(err, ERR_ACCESS_DENIED,
                     "it belongs to another cluster, " ID_FORMAT ", and this node to " ID_FORMAT,
                     other->cluster_id, own->cluster_id);
}

bool hello_receive(struct connection *connection, struct hello *other, struct error *err) {
    enum frame_kind kind;
    struct cursor cursor = {0};
    if (!connection_receive(connection, &kind, &cursor.rest, err))
        return false;
    other->format = cursor_varint(&cursor);
    other->cluster_id = cursor_fixed(&cursor, 8);
    other->lineage = cursor_fixed(&cursor, 8);
    other->node_id = cursor_fixed(&cursor, 8);
    cursor_text(&cursor, other->address, sizeof other->address);
    /* The hello of a build that reads only format 1 ends here. */
    other->newest_format = cursor_has_more(&cursor) ? cursor_varint(&cursor) : FORMAT_1;
    if (kind != FRAME_HELLO || (other->format <= FORMAT_NEWEST && cursor.failed))
        return error_set(err, ERR_NO_QUORUM, "its hello is malformed");
    return true;
}

bool hello_exchange(struct connection *connection, const struct hello *own, struct hello *other,
                    struct error *err) {
    g_autoptr(GString) out = g_string_new(NULL);
    codec_put_varint(out, own->format);
    codec_put_fixed(out, own->cluster_id, 8);
    codec_put_fixed(out, own->lineage, 8);
    codec_put_fixed(out, own->node_id, 8);
    codec_put_bytes(out, slice_of(own->address));
    codec_put_varint(out, own->newest_format);
    return connection_send(connection, FRAME_HELLO, slice_of_string(out), err) &&
           hello_receive(connection, other, err) && hello_check_compatible(own, other, err);
}
