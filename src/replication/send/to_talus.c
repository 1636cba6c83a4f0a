#include "src/replication/send/to_talus.h"

#include <inttypes.h>

#include "src/replication/send/parts.h"
#include "src/replication/send/piece_stream.h"

enum {
    /* Sending a smaller version in vain costs less than asking first. */
    OFFERED_BYTES_MIN = 256 * KIB
};

void to_talus_add_identity(const struct delivery *delivery, struct outgoing *post) {
    outgoing_header(post, REPLICA_BUCKET_HEADER, slice_of(delivery->probe->identity.text));
}

static void describe(const struct delivery *delivery, struct outgoing *post, const char *call) {
    const struct manifest *manifest = &delivery->version->manifest;
    struct fingerprint fingerprint =
        delivery->reader ? reader_fingerprint(delivery->reader) : (struct fingerprint){0};
    struct replica_version version = {manifest->version, manifest->modified_ms, manifest->size,
                                      fingerprint.md5,   fingerprint.md5_parts, manifest->lists_ms};
    outgoing_query(post, call, SLICE(""));
    outgoing_header(post, REPLICA_VERSION_HEADER,
                    slice_of(replica_version_format(&post->arena, &version)));
    to_talus_add_identity(delivery, post);
}

static bool take_receipt(struct delivery *delivery, const struct outgoing *post,
                         struct error *err) {
    struct slice result = outgoing_answer(post, REPLICA_RESULT_HEADER);
    bool is_stored = slice_is(result, "stored");
    bool has_other_tags = slice_is(result, "outdated");
    if (!is_stored && !has_other_tags && !slice_is(result, "present"))
        return outgoing_refuse_answer(REPLICA_RESULT_HEADER, err);
    delivery->receipt =
        receipt_for(delivery_destination(delivery)->id, &delivery->version->manifest.attributes);
    if (!is_stored)
        delivery->receipt.lock_digest = 0;
    if (has_other_tags)
        delivery->receipt.tags_digest++;
    return true;
}

/* Asks whether the destination has the version, and keeps the bases that it can read. */
static bool offer(struct delivery *delivery, struct error *err) {
    struct bases *bases = delivery->bases;
    AUTO_OUTGOING post = {.request = delivery_request(delivery, "POST")};
    describe(delivery, &post, "talus-offer");
    delivery_add_attributes(delivery, &post);
    GString *body = g_string_new(NULL);
    for (size_t i = 0; i < bases->count; i++)
        piece_stream_put_base(body, &bases->list[i]);
    post.request.body = arena_take(&post.arena, body);
    if (!outgoing_send(&post, &delivery->sender->link, err))
        return false;
    if (!slice_is(outgoing_answer(&post, REPLICA_RESULT_HEADER), "absent"))
        return take_receipt(delivery, &post, err);
    if (post.reply.body.len != bases->count)
        return outgoing_refuse_answer("list of bases", err);
    size_t kept = 0;
    for (size_t i = 0; i < bases->count; i++)
        if (post.reply.body.ptr[i] == '1')
            bases->list[kept++] = bases->list[i];
    bases->count = kept;
    return true;
}

/* A base may have been deleted or damaged at the destination. Then all bytes are sent. */
static bool send_pieces(struct delivery *delivery, struct byte_range range, struct outgoing *post,
                        struct error *err) {
    if (piece_stream_send(delivery, range, post, err))
        return true;
    if (!delivery->bases->count || !outgoing_failed_with(post, "InvalidRange"))
        return false;
    bases_release(delivery->bases);
    return piece_stream_send(delivery, range, post, err);
}

static bool send_part(struct delivery *delivery, const struct part_view *part,
                      struct outgoing *post, struct error *err) {
    outgoing_query(post, "talus-part", SLICE(""));
    to_talus_add_identity(delivery, post);
    outgoing_md5(post, &part->fingerprint.md5);
    outgoing_checksum(post, &part->fingerprint.checksum);
    return send_pieces(delivery, part->range, post, err);
}

static bool complete(struct delivery *delivery, struct outgoing *post, struct error *err) {
    struct fingerprint fingerprint = reader_fingerprint(delivery->reader);
    describe(delivery, post, "talus-complete");
    outgoing_header(
        post, "x-amz-mp-object-size",
        slice_of(arena_printf(&post->arena, "%" PRIu64, delivery->version->manifest.size)));
    outgoing_checksum(post, &fingerprint.checksum);
    if (fingerprint.checksum.kind)
        outgoing_header(post, "x-amz-checksum-type",
                        slice_of(fingerprint.checksum_parts ? "COMPOSITE" : "FULL_OBJECT"));
    return outgoing_send(post, &delivery->sender->link, err) && take_receipt(delivery, post, err);
}

static bool send_whole(struct delivery *delivery, struct error *err) {
    struct fingerprint fingerprint = reader_fingerprint(delivery->reader);
    AUTO_OUTGOING post = {.request = delivery_request(delivery, "POST")};
    describe(delivery, &post, "talus-replica");
    delivery_add_attributes(delivery, &post);
    if (!fingerprint.checksum_parts)
        outgoing_checksum(&post, &fingerprint.checksum);
    return send_pieces(delivery, (struct byte_range){0, delivery->version->manifest.size}, &post,
                       err) &&
           take_receipt(delivery, &post, err);
}

static bool send_object(struct delivery *delivery, struct error *err) {
    static const struct part_protocol protocol = {"POST", send_part, complete, 0};
    const struct manifest *manifest = &delivery->version->manifest;
    bool is_multipart = manifest->body == BODY_MULTIPART;
    if (!bases_find(delivery, delivery->bases, err))
        return false;
    if ((is_multipart || delivery->bases->count || manifest->size >= OFFERED_BYTES_MIN) &&
        !offer(delivery, err))
        return false;
    if (delivery->receipt.destination)
        return parts_abandon(delivery, err);
    return is_multipart ? parts_send(delivery, &protocol, err) : send_whole(delivery, err);
}

static bool send_marker(struct delivery *delivery, struct error *err) {
    AUTO_OUTGOING post = {.request = delivery_request(delivery, "POST")};
    describe(delivery, &post, "talus-marker");
    return outgoing_send(&post, &delivery->sender->link, err) && take_receipt(delivery, &post, err);
}

bool to_talus_send(struct delivery *delivery, struct error *err) {
    AUTO_BASES bases = {0};
    delivery->bases = &bases;
    bool is_sent = delivery->reader ? send_object(delivery, err) : send_marker(delivery, err);
    delivery->bases = NULL;
    return is_sent;
}
