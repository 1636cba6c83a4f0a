/* multipart.c holds the handlers of CreateMultipartUpload, UploadPart, CompleteMultipartUpload,
 * AbortMultipartUpload and ListParts. UploadPartCopy is in s3api/object/copy.c, and
 * ListMultipartUploads in s3api/bucket/list.c. */
#include "s3api/multipart/multipart.h"
#include "keys/records/labels.h"
#include "s3api/auth/acl.h"
#include "s3api/bucket/lifecycle.h"
#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/core/service.h"
#include "s3api/object/attributes.h"
#include "s3api/object/encryption_headers.h"
#include "s3api/xml/xml_write.h"
#include "src/base/text.h"
#include "src/object/write/checksum_choice.h"
#include "src/object/write/complete.h"

static bool read_checksum_scope(const struct request *request, enum checksum_scope *out,
                                struct error *err) {
    struct slice type = request_header(request, "x-amz-checksum-type");
    if (!type.ptr)
        *out = CHECKSUM_SCOPE_UNSAID;
    else if (slice_is_any_case(type, checksum_type_name(true)))
        *out = CHECKSUM_SCOPE_COMPOSITE;
    else if (slice_is_any_case(type, checksum_type_name(false)))
        *out = CHECKSUM_SCOPE_FULL;
    else
        return error_explain(err, ERR_INVALID_REQUEST,
                             "x-amz-checksum-type is COMPOSITE or FULL_OBJECT.");
    return true;
}

static bool read_upload_checksum(const struct request *request, struct upload_record *record,
                                 struct error *err) {
    enum checksum_scope scope;
    struct slice algorithm = request_header(request, "x-amz-checksum-algorithm");
    if (!checksum_kind_parse(algorithm, &record->checksum_kind, err) ||
        !read_checksum_scope(request, &scope, err))
        return false;
    enum checksum_kind kind = record->checksum_kind;
    if (!kind && scope != CHECKSUM_SCOPE_UNSAID)
        return error_explain(err, ERR_INVALID_REQUEST, "A checksum type needs an algorithm.");
    if ((scope == CHECKSUM_SCOPE_FULL && !checksum_is_crc(kind)) ||
        (scope == CHECKSUM_SCOPE_COMPOSITE && kind == CHECKSUM_CRC64NVME))
        return error_explain(err, ERR_INVALID_REQUEST, "A %s checksum cannot be of this type.",
                             checksum_kind_name(kind));
    record->composite = kind && kind != CHECKSUM_CRC64NVME && scope != CHECKSUM_SCOPE_FULL;
    return true;
}

static GString *reply_about_upload(struct request *request, const char *root) {
    GString *out = reply_xml(request, root);
    xml_slice(out, "Bucket", request->name.bucket);
    /* A key that XML cannot carry is left out. The client knows its key, and could not parse the
     * rest of the reply otherwise. */
    if (xml_can_carry(request->name.key))
        xml_slice(out, "Key", request->name.key);
    return out;
}

bool handle_create_upload(struct request *request, struct error *err) {
    struct upload_record record = {.initiator = request->caller.principal.id};
    struct upload_id id;
    if (!read_upload_checksum(request, &record, err) ||
        !attributes_read(request, &request->attributes, err) || !encryption_choose(request, err))
        return false;
    record.attributes = request->attributes;
    record.attributes.encryption = cipher_encryption(&request->cipher);
    if (!upload_create(request->objects, request->name, record, &id, err))
        return false;
    lifecycle_reply_abort(request, objects_date_ms(request->objects));
    encryption_reply(request, request->cipher.kind);
    if (record.checksum_kind) {
        reply_header(request->exchange, "x-amz-checksum-algorithm",
                     checksum_kind_name(record.checksum_kind));
        reply_header(request->exchange, "x-amz-checksum-type",
                     checksum_type_name(record.composite));
    }
    GString *out = reply_about_upload(request, "InitiateMultipartUploadResult");
    xml_text(out, "UploadId", hex_encode(request->arena, slice_at(id.bytes, sizeof id.bytes)));
    xml_close(out, "InitiateMultipartUploadResult");
    return true;
}

bool multipart_open_part(struct request *request, uint64_t expected_bytes, struct error *err) {
    uint16_t number;
    if (!request_part_number(request, &number, err) || !body_expect_upload(request, err) ||
        !encryption_unlock_upload(request, err) ||
        !part_begin(request->objects, &request->upload, request->name.key, number, &request->cipher,
                    expected_bytes, &request->attempt, err))
        return false;
    enum checksum_kind wanted = request->upload.record.checksum_kind;
    struct hasher *hasher = &request->checks.hasher;
    if (wanted && hasher->kind && hasher->kind != wanted)
        return error_explain(err, ERR_INVALID_REQUEST, "The upload's checksum is %s, not %s.",
                             checksum_kind_name(wanted), checksum_kind_name(hasher->kind));
    if (wanted)
        hasher_start(hasher, wanted);
    hasher_start(&request->checks.fallback,
                 checksum_fallback_for_part(request->objects, &request->upload, &request->cipher,
                                            hasher->kind));
    return checksum_require_storable(request->objects, hasher->kind, err);
}

bool begin_upload_part(struct request *request, struct error *err) {
    return multipart_open_part(request, request->payload.size, err) &&
           attempt_require_quota(request->attempt, request->payload.size, err);
}

bool handle_upload_part(struct request *request, struct error *err) {
    struct part_record part = {.fingerprint = request->fingerprint,
                               .fallback = hasher_finish(&request->checks.fallback)};
    if (!attempt_finish(request->attempt, part_publish, &part, err))
        return false;
    part.fingerprint = cipher_hide_md5(&request->cipher, part.fingerprint);
    encryption_reply(request, request->cipher.kind);
    reply_header(request->exchange, "ETag", etag_of(&part.fingerprint).text);
    checksum_reply_header(request->exchange, &part.fingerprint);
    return reply_status(request, 200);
}

static bool read_chosen_parts(struct request *request, struct completion *completion,
                              struct error *err) {
    const struct xml_node *root;
    if (!body_parse(request, "CompleteMultipartUpload", &root, err))
        return false;
    completion->part_count = xml_count(root, "Part");
    if (completion->part_count < 1 || completion->part_count > PARTS_MAX)
        return error_explain(err, ERR_MALFORMED_XML, "An upload has 1 to %d parts.", PARTS_MAX);
    struct chosen_part *part =
        arena_new(request->arena, struct chosen_part, completion->part_count);
    completion->parts = part;
    xml_for_each(node, root, "Part") {
        part->etag = xml_value(node, "ETag");
        if (!slice_to_number(xml_value(node, "PartNumber"), 10, &part->number) || !part->etag.ptr)
            return error_explain(err, ERR_MALFORMED_XML,
                                 "A <Part> needs a PartNumber and an ETag.");
        if (!checksum_from_xml(node, request->arena, &part->checksum, err))
            return false;
        part++;
    }
    return true;
}

static bool read_expectations(struct request *request, struct completion *completion,
                              struct error *err) {
    struct slice size = request_header(request, "x-amz-mp-object-size");
    completion->size = SIZE_UNKNOWN;
    if (size.ptr && !slice_to_number(size, 10, &completion->size))
        return error_explain(err, ERR_INVALID_ARGUMENT, "x-amz-mp-object-size is not a number.");
    return request_conditions(request, "", &completion->conditions, err) &&
           checksum_from_headers(request->http, &completion->checksum, err) &&
           read_checksum_scope(request, &completion->checksum_scope, err);
}

static void write_location(const struct request *request, GString *out) {
    g_autoptr(GString) url = g_string_new(request_is_secure(request) ? "https://" : "http://");
    uri_append_escaped(url, http_header(request->http, "host"), ":[]");
    uri_append_escaped(url, request->http->path, "/");
    xml_slice(out, "Location", slice_of_string(url));
}

bool handle_complete_upload(struct request *request, struct error *err) {
    AUTO_KEYRING keys = {0};
    struct completion completion = {.objects = request->objects,
                                    .name = request_upload_name(request),
                                    .keys = &keys,
                                    .cause = request_cause(request, EVENT_COMPLETE),
                                    .original = request->original};
    /* BlockPublicAcls may have been turned on since the upload was created. */
    struct slice acl = request->upload.record.attributes.acl;
    if (!acl_require_not_blocked(&request->bucket.record, acl, err) ||
        !encryption_read_keys(request, &keys, err) ||
        !read_expectations(request, &completion, err) ||
        !read_chosen_parts(request, &completion, err))
        return false;
    s3_allow_early_reply(request);
    if (!upload_complete(&completion, err))
        return false;
    const struct fingerprint *fingerprint = &completion.manifest.fingerprint;
    completion.manifest.attributes.tags = request->upload.record.attributes.tags;
    attributes_reply_written(request, completion.versioning, &completion.manifest);
    encryption_reply(request, completion.manifest.attributes.encryption.kind);
    GString *out = reply_about_upload(request, "CompleteMultipartUploadResult");
    write_location(request, out);
    xml_text(out, "ETag", etag_of(fingerprint).text);
    checksum_write_xml(out, fingerprint);
    if (fingerprint->checksum.kind)
        xml_text(out, "ChecksumType", checksum_type_name(fingerprint->checksum_parts));
    xml_close(out, "CompleteMultipartUploadResult");
    return true;
}

bool handle_abort_upload(struct request *request, struct error *err) {
    return upload_abort(request->objects, request_upload_name(request), err) &&
           reply_status(request, 204);
}

static void write_part(GString *out, const struct listed_part *part, bool with_checksum) {
    xml_open(out, "Part");
    xml_number(out, "PartNumber", part->number);
    xml_date(out, "LastModified", part->record.modified_ms);
    xml_text(out, "ETag", etag_of(&part->record.fingerprint).text);
    xml_number(out, "Size", part->record.size);
    if (with_checksum)
        checksum_write_xml(out, &part->record.fingerprint);
    xml_close(out, "Part");
}

bool handle_list_parts(struct request *request, struct error *err) {
    const struct upload_record *record = &request->upload.record;
    uint64_t marker;
    uint64_t limit;
    AUTO_KEYRING keys = {0};
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct listed_part));
    if (!request_number(request, "part-number-marker", 0, &marker, err) ||
        !request_page_size(request, "max-parts", &limit, err) ||
        !encryption_read_keys(request, &keys, err) ||
        !upload_unlock_checksums(&keys, &record->attributes.encryption, record->checksum_kind,
                                 &request->cipher, err) ||
        !upload_read_parts(request->view.snapshot, &request->upload, &request->cipher,
                           (uint16_t)MIN(marker, PARTS_MAX), limit + 1, parts, err))
        return false;
    const struct listed_part *listed = (const struct listed_part *)parts->data;
    size_t count = MIN(parts->len, limit);
    enum checksum_kind kind = record->checksum_kind;
    lifecycle_reply_abort(request, record->initiated_ms);
    GString *out = reply_about_upload(request, "ListPartsResult");
    xml_slice(out, "UploadId", http_query(request->http, "uploadId"));
    struct slice owner = acl_owner_of(&request->bucket.record, &record->attributes);
    xml_user(out, "Initiator", record->initiator.len ? record->initiator : owner);
    xml_user(out, "Owner", owner);
    xml_slice(out, "StorageClass", label_storage_class(&record->attributes));
    checksum_write_kind(out, kind, record->composite);
    xml_number(out, "PartNumberMarker", marker);
    xml_number(out, "NextPartNumberMarker", count ? listed[count - 1].number : 0);
    xml_number(out, "MaxParts", limit);
    xml_bool(out, "IsTruncated", count > 0 && parts->len > count);
    for (size_t i = 0; i < count; i++)
        write_part(out, &listed[i], kind != CHECKSUM_NONE);
    xml_close(out, "ListPartsResult");
    return true;
}
