#include "src/object/copy.h"
#include "s3api/handlers.h"
#include "s3api/metadata.h"
#include "s3api/range.h"
#include "s3api/xml_write.h"
#include "src/base/text.h"

static bool read_source(struct request *request, struct copy_source *out, struct error *err) {
    struct slice query = http_header(request->http, "x-amz-copy-source");
    struct slice escaped = slice_split(&query, '?');
    struct slice path;
    if (!uri_unescape(request->arena, escaped, &path) ||
        (query.ptr && !slice_take_prefix(&query, "versionId=")))
        return error_explain(err, ERR_INVALID_ARGUMENT, "x-amz-copy-source is not URL-encoded.");
    slice_take_prefix(&path, "/");
    out->name.bucket = slice_split(&path, '/');
    out->name.key = path;
    if (!out->name.bucket.len || !out->name.key.len)
        return error_explain(err, ERR_INVALID_ARGUMENT, "x-amz-copy-source is not BUCKET/KEY.");
    return check_version_id(query, err) &&
           request_conditions(request, "x-amz-copy-source-", &out->conditions, err);
}

static bool read_new_headers(struct request *request, struct object_copy *copy, struct error *err) {
    struct slice directive = request_header(request, "x-amz-metadata-directive");
    if (slice_is_any_case(directive, "REPLACE"))
        return metadata_read(request, &copy->headers, err);
    if (directive.ptr && !slice_is_any_case(directive, "COPY"))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "x-amz-metadata-directive is COPY or REPLACE.");
    return true;
}

static bool changes_nothing(const struct request *request, const struct object_copy *copy) {
    return slice_equal(copy->source.name.bucket, copy->target.bucket) &&
           slice_equal(copy->source.name.key, copy->target.key) && !copy->headers.ptr &&
           !copy->checksum_kind && !request_header(request, "x-amz-storage-class").ptr;
}

static GString *reply_copied(struct request *request, const char *root, uint64_t modified_ms,
                             const struct fingerprint *fingerprint) {
    GString *out = reply_xml(request, root);
    xml_date(out, "LastModified", modified_ms);
    xml_text(out, "ETag", etag_of(fingerprint).text);
    checksum_write_xml(out, fingerprint);
    return out;
}

bool handle_copy_object(struct request *request, struct error *err) {
    struct object_copy copy = {.target = request->name};
    struct slice algorithm = request_header(request, "x-amz-checksum-algorithm");
    if (!read_source(request, &copy.source, err) || !read_new_headers(request, &copy, err) ||
        !request_conditions(request, "", &copy.conditions, err) ||
        !checksum_kind_parse(algorithm, &copy.checksum_kind, err))
        return false;
    if (request_header(request, "x-amz-copy-source-range").ptr)
        return error_explain(err, ERR_INVALID_ARGUMENT, "Only a part can be a copy of a range.");
    if (changes_nothing(request, &copy))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "A copy of an object onto itself must change its metadata: set "
                             "x-amz-metadata-directive to REPLACE.");
    struct manifest manifest;
    if (!copy_object(request->objects, &copy, &manifest, err))
        return false;
    const struct fingerprint *fingerprint = &manifest.fingerprint;
    GString *out = reply_copied(request, "CopyObjectResult", manifest.modified_ms, fingerprint);
    if (fingerprint->checksum.kind)
        xml_text(out, "ChecksumType", checksum_type_name(fingerprint->checksum_parts));
    xml_close(out, "CopyObjectResult");
    return true;
}

bool handle_upload_part_copy(struct request *request, struct error *err) {
    struct copy_source source = {0};
    struct upload_name upload;
    uint16_t number;
    if (!read_source(request, &source, err) || !request_upload(request, &upload, err) ||
        !request_part_number(request, &number, err))
        return false;
    struct slice range_text = http_header(request->http, "x-amz-copy-source-range");
    struct byte_range range;
    if (range_text.ptr && !range_parse_closed(range_text, &range))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "x-amz-copy-source-range is not bytes=FIRST-LAST.");
    source.range = range_text.ptr ? &range : NULL;
    struct part_record part;
    if (!copy_part(request->objects, &source, &upload, number, &part, err))
        return false;
    xml_close(reply_copied(request, "CopyPartResult", part.modified_ms, &part.fingerprint),
              "CopyPartResult");
    return true;
}
