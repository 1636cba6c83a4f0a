#include "src/replication/send/to_plain.h"

#include "src/base/clock.h"
#include "src/object/version/conditions.h"
#include "src/object/write/upload.h"
#include "src/replication/send/parts.h"

#define ENCRYPTION_HEADER "x-amz-server-side-encryption"

enum {
    PART_BYTES_MIN = 5 * MIB,
    EVEN_PART_BYTES_MIN = 64 * MIB,
    REMOTE_ID_BYTES_MAX = 1024,
    ENCRYPTION_TRUST_MS = 60 * SECOND_MS,
};

struct body {
    const struct delivery *delivery;
    struct slice unsent; /* Of the reader's last piece. */
};

static bool read_body(void *context, char *out, size_t room, size_t *len, struct error *err) {
    struct body *body = context;
    if (!body->unsent.len) {
        struct piece piece;
        if (!reader_next(body->delivery->reader, true, &piece, err))
            return false;
        body->unsent = piece.bytes;
    }
    *len = MIN(room, body->unsent.len);
    memcpy(out, body->unsent.ptr, *len);
    body->unsent = slice_skip(body->unsent, *len);
    delivery_count(body->delivery, *len);
    return true;
}

/* The ETag of a whole object need not be its MD5, if it is a copy or comes from another server. */
static bool compute_md5(const struct delivery *delivery, struct byte_range range,
                        struct checksum *out, struct error *err) {
    struct hasher hasher;
    hasher_start(&hasher, CHECKSUM_MD5);
    for (reader_seek(delivery->reader, range); reader_remaining(delivery->reader);) {
        struct piece piece;
        if (!reader_next(delivery->reader, true, &piece, err))
            return false;
        hasher_update(&hasher, piece.bytes);
        delivery_count(delivery, 0);
    }
    *out = hasher_finish(&hasher);
    return true;
}

static bool send_range(struct delivery *delivery, const struct part_view *part,
                       struct outgoing *put, struct error *err) {
    struct fingerprint sent = {.md5 = part->fingerprint.md5};
    if (!sent.md5.kind && !compute_md5(delivery, part->range, &sent.md5, err))
        return false;
    outgoing_md5(put, &sent.md5);
    reader_seek(delivery->reader, part->range);
    struct body body = {.delivery = delivery};
    put->request.source = (struct remote_source){read_body, &body, part->range.len};
    bool is_sent = outgoing_send(put, &delivery->sender->link, err);
    put->request.source = (struct remote_source){0};
    if (!is_sent)
        return false;
    /* Encryption may give another ETag. */
    struct slice etag = outgoing_answer(put, "etag");
    return (etag.len && outgoing_answer(put, ENCRYPTION_HEADER).ptr) || etag_matches(&sent, etag) ||
           error_explain(err, ERR_REMOTE_REFUSES,
                         "The remote's ETag is not the MD5 of what was sent.");
}

static bool refuse_clear_storage(struct error *err) {
    return error_explain(err, ERR_REMOTE_REFUSES,
                         "It is encrypted, and the destination does not confirm that it encrypts.");
}

/* Some servers ignore the header that asks for encryption. An upload of one harmless byte, which is
 * never completed, shows whether this one does. */
static bool require_encryption(const struct delivery *delivery, struct error *err) {
    struct sender *sender = delivery->sender;
    uint64_t destination = delivery_destination(delivery)->id;
    if (!delivery->version->manifest.attributes.encryption.kind ||
        (sender->encrypting_destination == destination &&
         clock_monotonic_ms() < sender->encrypts_until_ms))
        return true;
    AUTO_OUTGOING post = {.request = delivery_request(delivery, "POST")};
    outgoing_header(&post, ENCRYPTION_HEADER, SLICE("AES256"));
    struct slice id;
    if (!parts_create(delivery, &post, &id, err))
        return false;
    AUTO_OUTGOING put = {.request = delivery_request(delivery, "PUT")};
    outgoing_query(&put, "partNumber", SLICE("1"));
    outgoing_query(&put, "uploadId", id);
    outgoing_document(&put, g_string_new("0"));
    bool encrypts = outgoing_answer(&post, ENCRYPTION_HEADER).len ||
                    (outgoing_send(&put, &sender->link, err) &&
                     (outgoing_answer(&put, ENCRYPTION_HEADER).len || refuse_clear_storage(err)));
    struct error abort_failure;
    if (!parts_abort(delivery, id, &abort_failure)) {
        *err = abort_failure;
        return false;
    }
    sender->encrypting_destination = encrypts ? destination : 0;
    sender->encrypts_until_ms = clock_monotonic_ms() + ENCRYPTION_TRUST_MS;
    return encrypts;
}

static bool take_receipt(struct delivery *delivery, const struct outgoing *outgoing,
                         struct error *err) {
    struct slice id = outgoing_answer(outgoing, "x-amz-version-id");
    if (id.len > REMOTE_ID_BYTES_MAX)
        return outgoing_refuse_answer("x-amz-version-id", err);
    delivery->is_on_top = true;
    delivery->receipt =
        receipt_for(delivery_destination(delivery)->id, &delivery->version->manifest.attributes);
    /* Garage gives ids, but keeps no versions and ignores locks. */
    if (delivery->probe->is_versioned && id.len && !slice_is(id, "null"))
        delivery->receipt.remote_id = arena_copy(delivery->arena, id);
    else
        delivery->receipt.lock_digest = 0;
    return true;
}

static bool complete(struct delivery *delivery, struct outgoing *post, struct error *err) {
    const struct xml_node *root;
    return outgoing_send(post, &delivery->sender->link, err) &&
           outgoing_parse(post, "CompleteMultipartUploadResult", &root, err) &&
           take_receipt(delivery, post, err);
}

/* A copy may be too long for one PUT, and an imported version may have parts that are too short. */
static bool choose_even_bytes(const struct delivery *delivery, uint64_t *out, struct error *err) {
    const struct manifest *manifest = &delivery->version->manifest;
    bool keeps_parts = manifest->body == BODY_MULTIPART;
    struct part_view part = {.part_count = 2};
    for (size_t position = 1; keeps_parts && position < part.part_count; position++) {
        if (!reader_find_part(delivery->reader, position, &part, err))
            return false;
        keeps_parts = part.part_count == 1 || part.range.len >= PART_BYTES_MIN;
    }
    *out = keeps_parts ? 0 : MAX(EVEN_PART_BYTES_MIN, manifest->size / PARTS_MAX + 1);
    return true;
}

static bool send_object(struct delivery *delivery, struct error *err) {
    const struct manifest *manifest = &delivery->version->manifest;
    if (manifest->body == BODY_MULTIPART || manifest->size > ATTEMPT_BYTES_MAX) {
        struct part_protocol protocol = {"PUT", send_range, .complete = complete};
        return choose_even_bytes(delivery, &protocol.even_bytes, err) &&
               parts_send(delivery, &protocol, err);
    }
    AUTO_OUTGOING put = {.request = delivery_request(delivery, "PUT")};
    delivery_add_attributes(delivery, &put);
    if (!send_range(delivery, &(struct part_view){.range = {0, manifest->size}}, &put, err))
        return false;
    if (!manifest->attributes.encryption.kind || outgoing_answer(&put, ENCRYPTION_HEADER).len)
        return take_receipt(delivery, &put, err);
    delivery->sender->encrypting_destination = 0;
    return refuse_clear_storage(err);
}

static bool send_marker(struct delivery *delivery, struct error *err) {
    if (!delivery->probe->is_versioned)
        return error_explain(err, ERR_BUCKET_STATE,
                             "The delete marker could destroy the only copy. Enable versioning at "
                             "the destination, or disable DeleteMarkerReplication.");
    AUTO_OUTGOING delete = {.request = delivery_request(delivery, "DELETE")};
    return outgoing_send(&delete, &delivery->sender->link, err) &&
           take_receipt(delivery, &delete, err);
}

/* A null version, or one that an import has brought, may be at the destination already. Sets the
 * receipt if it is. */
static bool look_for_original(struct delivery *delivery, struct error *err) {
    const struct manifest *manifest = &delivery->version->manifest;
    bool is_null = !manifest->version.nonce;
    bool is_versioned = delivery->probe->is_versioned;
    uint64_t destination = delivery_destination(delivery)->id;
    if ((!is_null && !(manifest->version.foreign[0] && is_versioned)) ||
        receipts_find(manifest->receipts, destination).destination)
        return true;
    struct slice id =
        arena_copy(delivery->arena, slice_of(version_id_text(manifest->version).text));
    AUTO_OUTGOING head = {.request = delivery_request(delivery, "HEAD")};
    if (is_versioned)
        outgoing_query(&head, "versionId", id);
    bool exists = outgoing_send(&head, &delivery->sender->link, err);
    if (!exists && (err->code == ERR_UNAVAILABLE || (!is_versioned && head.reply.status != 404)))
        return false;
    struct fingerprint fingerprint =
        delivery->reader ? reader_fingerprint(delivery->reader) : manifest->fingerprint;
    bool is_same = delivery->reader
                       ? exists && etag_matches(&fingerprint, outgoing_answer(&head, "etag"))
                       : head.reply.status == 405;
    if (is_same &&
        (!manifest->attributes.encryption.kind || outgoing_answer(&head, ENCRYPTION_HEADER).len))
        delivery->receipt =
            (struct receipt){destination, .remote_id = is_versioned ? id : NO_SLICE};
    return is_same || !exists || is_versioned ||
           error_explain(err, ERR_VERSION_EXISTS,
                         "The null version would replace a different object at the destination.");
}

bool to_plain_send(struct delivery *delivery, struct error *err) {
    struct head later = {0};
    if (!delivery->probe->is_versioned &&
        !settlement_find_successor(delivery->view->snapshot, delivery->name,
                                   &delivery->source->rules, delivery->destination, delivery->arena,
                                   &later, err))
        return false;
    /* Without versions, the destination has room only for the later one. */
    if (later.versionstamp != VERSIONSTAMP_ABSENT)
        delivery->receipt = receipt_for(delivery_destination(delivery)->id,
                                        &delivery->version->manifest.attributes);
    else if (!look_for_original(delivery, err))
        return false;
    if (delivery->receipt.destination)
        return parts_abandon(delivery, err);
    if (!delivery->reader)
        return send_marker(delivery, err);
    return require_encryption(delivery, err) && send_object(delivery, err);
}
