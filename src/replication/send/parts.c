#include "src/replication/send/parts.h"

#include <inttypes.h>

#include "s3api/xml/xml_write.h"

enum {
    UPLOAD_ID_BYTES_MAX = 1024,
    ETAG_BYTES_MAX = 256,
    COMPLETE_SECONDS = 300,
    /* A task's record of an upload starts with a digest of the tags and lock that it began with. */
    STAMP_BYTES = 16,
};

struct multipart {
    struct delivery *delivery;
    const struct part_protocol *protocol;
    struct slice id;
    size_t count;
    struct slice *etags; /* Of the parts that the destination has. */
};

static struct slice stamp_of(const struct delivery *delivery) {
    struct receipt receipt = receipt_for(0, &delivery->version->manifest.attributes);
    return slice_of(
        arena_printf(delivery->arena, "%016" PRIx64, receipt.tags_digest ^ receipt.lock_digest));
}

static bool record_upload(struct delivery *delivery, struct slice upload, struct error *err) {
    delivery->upload = upload;
    return task_note_upload(delivery->name, delivery_destination(delivery)->bucket, upload, err);
}

bool parts_create(const struct delivery *delivery, struct outgoing *post, struct slice *id,
                  struct error *err) {
    const struct xml_node *root;
    outgoing_query(post, "uploads", SLICE(""));
    if (!outgoing_send(post, &delivery->sender->link, err) ||
        !outgoing_parse(post, "InitiateMultipartUploadResult", &root, err))
        return false;
    *id = arena_copy(delivery->arena, xml_value(root, "UploadId"));
    return (id->len && id->len <= UPLOAD_ID_BYTES_MAX) || outgoing_refuse_answer("UploadId", err);
}

bool parts_abort(const struct delivery *delivery, struct slice id, struct error *err) {
    /* Without an id, the request would delete the object. */
    if (!id.len)
        return true;
    AUTO_OUTGOING abort = {.request = delivery_request(delivery, "DELETE")};
    outgoing_query(&abort, "uploadId", id);
    return outgoing_send(&abort, &delivery->sender->link, err) || err->code != ERR_UNAVAILABLE;
}

bool parts_abandon(struct delivery *delivery, struct error *err) {
    return !delivery->upload.ptr ||
           (parts_abort(delivery, slice_skip(delivery->upload, STAMP_BYTES), err) &&
            record_upload(delivery, NO_SLICE, err));
}

static bool find_part(const struct multipart *upload, size_t index, struct part_view *out,
                      struct error *err) {
    uint64_t even_bytes = upload->protocol->even_bytes;
    if (!even_bytes)
        return reader_find_part(upload->delivery->reader, index + 1, out, err);
    uint64_t size = upload->delivery->version->manifest.size;
    *out = (struct part_view){{index * even_bytes, MIN(even_bytes, size - index * even_bytes)},
                              .part_count = MAX((size + even_bytes - 1) / even_bytes, 1)};
    return true;
}

static bool keep_etag(struct multipart *upload, size_t index, struct slice etag,
                      struct error *err) {
    if (!etag.len || etag.len > ETAG_BYTES_MAX || !slice_is_utf8(etag))
        return outgoing_refuse_answer("ETag", err);
    upload->etags[index] = arena_copy(upload->delivery->arena, etag);
    return true;
}

/* Reads the page of parts after *marker, and advances it. */
static bool list_page(struct multipart *upload, uint64_t *marker, bool *has_more,
                      struct error *err) {
    AUTO_OUTGOING get = {.request = delivery_request(upload->delivery, "GET")};
    if (*marker)
        outgoing_query(&get, "part-number-marker",
                       slice_of(arena_printf(&get.arena, "%" PRIu64, *marker)));
    outgoing_query(&get, "uploadId", upload->id);
    const struct xml_node *root;
    if (!outgoing_send(&get, &upload->delivery->sender->link, err) ||
        !outgoing_parse(&get, "ListPartsResult", &root, err))
        return false;
    *has_more = false;
    xml_for_each(node, root, "Part") {
        uint64_t number;
        uint64_t size;
        struct part_view part;
        if (!slice_to_number(xml_value(node, "PartNumber"), 10, &number) || number <= *marker ||
            number > upload->count || !slice_to_number(xml_value(node, "Size"), 10, &size))
            return outgoing_refuse_answer("Part", err);
        if (!find_part(upload, number - 1, &part, err) ||
            (size == part.range.len &&
             !keep_etag(upload, number - 1, xml_value(node, "ETag"), err)))
            return false;
        *marker = number;
        *has_more = slice_is(xml_value(root, "IsTruncated"), "true");
    }
    return true;
}

static bool list_parts(struct multipart *upload, struct error *err) {
    uint64_t marker = 0;
    for (bool has_more = true; has_more;)
        if (!list_page(upload, &marker, &has_more, err))
            return false;
    return true;
}

static bool open_upload(struct multipart *upload, struct error *err) {
    struct delivery *delivery = upload->delivery;
    struct slice stamp = stamp_of(delivery);
    upload->id = slice_skip(delivery->upload, STAMP_BYTES);
    if (slice_starts_with(delivery->upload, stamp)) {
        if (list_parts(upload, err))
            return true;
        if (err->code == ERR_UNAVAILABLE)
            return false;
    }
    memset(upload->etags, 0, upload->count * sizeof *upload->etags);
    AUTO_OUTGOING post = {.request = delivery_request(delivery, "POST")};
    delivery_add_attributes(delivery, &post);
    return parts_abandon(delivery, err) && parts_create(delivery, &post, &upload->id, err) &&
           record_upload(delivery, arena_join(delivery->arena, stamp, upload->id), err);
}

static bool send_part(struct multipart *upload, size_t index, struct error *err) {
    AUTO_OUTGOING outgoing = {
        .request = delivery_request(upload->delivery, upload->protocol->part_method)};
    outgoing_query(&outgoing, "partNumber",
                   slice_of(arena_printf(&outgoing.arena, "%zu", index + 1)));
    outgoing_query(&outgoing, "uploadId", upload->id);
    struct part_view part;
    return find_part(upload, index, &part, err) &&
           upload->protocol->send_part(upload->delivery, &part, &outgoing, err) &&
           keep_etag(upload, index, outgoing_answer(&outgoing, "etag"), err);
}

static bool complete(const struct multipart *upload, struct error *err) {
    GString *xml = g_string_new(NULL);
    xml_begin(xml, "CompleteMultipartUpload");
    for (size_t i = 0; i < upload->count; i++) {
        xml_open(xml, "Part");
        xml_number(xml, "PartNumber", i + 1);
        xml_slice(xml, "ETag", upload->etags[i]);
        xml_close(xml, "Part");
    }
    xml_close(xml, "CompleteMultipartUpload");
    AUTO_OUTGOING post = {.request = delivery_request(upload->delivery, "POST")};
    post.request.work_seconds = COMPLETE_SECONDS;
    outgoing_query(&post, "uploadId", upload->id);
    outgoing_document(&post, xml);
    if (upload->protocol->complete(upload->delivery, &post, err))
        return true;
    /* The same parts would only be refused again. */
    struct error abort_failure;
    if (err->code != ERR_UNAVAILABLE && !parts_abandon(upload->delivery, &abort_failure))
        *err = abort_failure;
    return false;
}

bool parts_send(struct delivery *delivery, const struct part_protocol *protocol,
                struct error *err) {
    struct multipart upload = {delivery, .protocol = protocol};
    struct part_view first;
    if (!find_part(&upload, 0, &first, err))
        return false;
    upload.count = first.part_count;
    upload.etags = arena_new(delivery->arena, struct slice, upload.count);
    if (!open_upload(&upload, err))
        return false;
    for (size_t i = 0; i < upload.count; i++)
        if (!upload.etags[i].ptr && !send_part(&upload, i, err))
            return false;
    return complete(&upload, err);
}
