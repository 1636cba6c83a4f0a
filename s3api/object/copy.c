/* copy.c holds the handlers of CopyObject and UploadPartCopy. They parse the source and authorize
 * reading it, and src/object/write/copy.h makes the copy. */
#include "src/object/write/copy.h"
#include "keys/records/labels.h"
#include "s3api/auth/authorize.h"
#include "s3api/core/handlers.h"
#include "s3api/core/service.h"
#include "s3api/object/attributes.h"
#include "s3api/object/encryption_headers.h"
#include "s3api/object/range.h"
#include "s3api/xml/xml_write.h"
#include "src/base/text.h"
#include "src/object/audited.h"

struct source {
    struct request *request;
    struct copy_source copy;
    struct version_id version;
    struct keyring keys;
    /* What check_source saw on the copy's last try, for the reply. */
    enum versioning versioning;
    struct version_id found;
};

static void source_release(struct source *source) {
    keyring_wipe(&source->keys);
}

static bool check_source(const struct read_view *view, const struct bucket *bucket,
                         const struct head *version, void *context, struct error *err) {
    struct source *source = context;
    source->versioning = bucket->record.versioning;
    source->found = version->manifest.version;
    return authorize_source(source->request, view, bucket, &source->copy.name, version, err);
}

static bool read_source(struct request *request, struct source *source, struct error *err) {
    *source = (struct source){
        request, .copy = {.check = check_source, .context = source, .keys = &source->keys}};
    struct copy_source *out = &source->copy;
    struct slice query = http_header(request->http, "x-amz-copy-source");
    struct slice escaped = slice_split(&query, '?');
    struct slice path;
    if (!uri_unescape_plus(request->arena, escaped, &path) ||
        (query.ptr && !slice_take_prefix(&query, "versionId=")))
        return error_explain(err, ERR_INVALID_ARGUMENT, "x-amz-copy-source is not URL-encoded.");
    slice_take_prefix(&path, "/");
    if (slice_starts_with(path, SLICE("arn:")))
        return error_explain(err, ERR_NOT_IMPLEMENTED,
                             "Talus does not support access points. Copy from BUCKET/KEY.");
    request->actor->detail = arena_join(request->arena, SLICE("source="), path);
    out->name.bucket = slice_split(&path, '/');
    out->name.key = path;
    if (!out->name.bucket.len || !out->name.key.len)
        return error_explain(err, ERR_INVALID_ARGUMENT, "x-amz-copy-source is not BUCKET/KEY.");
    return read_version_id(query, &source->version, &out->name.version, err) &&
           request_conditions(request, "x-amz-copy-source-", &out->conditions, err) &&
           encryption_read_source_keys(request, &source->keys, err);
}

/* Reads a COPY or REPLACE directive. Unless it is REPLACE, *own is made absent, so that the copy
 * keeps the source's value. */
static bool read_directive(struct request *request, const char *header, struct slice *own,
                           struct error *err) {
    struct slice directive = request_header(request, header);
    if (slice_is_any_case(directive, "REPLACE"))
        return true;
    *own = NO_SLICE;
    return !directive.ptr || slice_is_any_case(directive, "COPY") ||
           error_explain(err, ERR_INVALID_ARGUMENT, "%s is COPY or REPLACE.", header);
}

static bool changes_nothing(const struct request *request, const struct object_copy *copy) {
    const struct object_name *source = &copy->source.name;
    return slice_equal(source->bucket, request->name.bucket) &&
           slice_equal(source->key, copy->key) && !source->version &&
           !copy->attributes.headers.ptr && !copy->cipher->kind &&
           !copy->source.keys->has_customer && !copy->checksum_kind &&
           !request_header(request, LABEL_STORAGE_CLASS).ptr &&
           !request_header(request, LABEL_REDIRECT).ptr;
}

static GString *reply_copied(const struct source *source, const char *root, uint64_t modified_ms,
                             const struct fingerprint *plain) {
    struct request *request = source->request;
    struct fingerprint shown = cipher_hide_md5(&request->cipher, *plain);
    reply_version(request, "x-amz-copy-source-version-id", source->versioning, source->found);
    GString *out = reply_xml(request, root);
    xml_date(out, "LastModified", modified_ms);
    xml_text(out, "ETag", etag_of(&shown).text);
    checksum_write_xml(out, &shown);
    return out;
}

bool handle_copy_object(struct request *request, struct error *err) {
    AUTO(source_release) struct source source = {0};
    if (!read_source(request, &source, err) ||
        !attributes_read(request, &request->attributes, err) || !encryption_choose(request, err))
        return false;
    struct object_copy copy = {source.copy,
                               &request->bucket,
                               request->name.key,
                               .attributes = request->attributes,
                               .labels = request->attributes.headers,
                               .cipher = &request->cipher,
                               .cause = request_cause(request, EVENT_COPY)};
    struct slice algorithm = request_header(request, "x-amz-checksum-algorithm");
    if (!read_directive(request, "x-amz-metadata-directive", &copy.attributes.headers, err) ||
        !read_directive(request, "x-amz-tagging-directive", &copy.attributes.tags, err) ||
        !request_conditions(request, "", &copy.conditions, err) ||
        !checksum_kind_parse(algorithm, &copy.checksum_kind, err))
        return false;
    if (request_header(request, "x-amz-copy-source-range").ptr)
        return error_explain(err, ERR_INVALID_ARGUMENT, "Only a part can be a copy of a range.");
    if (changes_nothing(request, &copy))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "A copy of an object onto itself must change its metadata: set "
                             "x-amz-metadata-directive to REPLACE.");
    encryption_reply(request, request->cipher.kind);
    s3_allow_early_reply(request);
    struct put put;
    if (!copy_object(request->objects, &copy, request->arena, &put, err))
        return false;
    attributes_reply_written(request, put.versioning, &put.manifest);
    const struct fingerprint *fingerprint = &put.fingerprint;
    GString *out = reply_copied(&source, "CopyObjectResult", put.manifest.modified_ms, fingerprint);
    if (fingerprint->checksum.kind)
        xml_text(out, "ChecksumType", checksum_type_name(fingerprint->checksum_parts));
    xml_close(out, "CopyObjectResult");
    return true;
}

bool handle_upload_part_copy(struct request *request, struct error *err) {
    AUTO(source_release) struct source source = {0};
    uint16_t number;
    if (!read_source(request, &source, err) || !request_part_number(request, &number, err) ||
        !encryption_unlock_upload(request, err))
        return false;
    struct slice range_text = http_header(request->http, "x-amz-copy-source-range");
    struct byte_range range;
    if (range_text.ptr && !range_parse_closed(range_text, &range))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "x-amz-copy-source-range is not bytes=FIRST-LAST.");
    source.copy.range = range_text.ptr ? &range : NULL;
    encryption_reply(request, request->cipher.kind);
    s3_allow_early_reply(request);
    struct part_record part;
    if (!copy_part(request->objects, &source.copy, &request->upload, request->name.key, number,
                   &request->cipher, &part, err))
        return false;
    xml_close(reply_copied(&source, "CopyPartResult", part.modified_ms, &part.fingerprint),
              "CopyPartResult");
    return true;
}
