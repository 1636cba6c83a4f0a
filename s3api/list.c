#include "s3api/handlers.h"
#include "s3api/xml_write.h"
#include "src/base/text.h"
#include "src/object/listing.h"

/* One page, whose entries are written before the elements that precede them are known. */
struct listing {
    struct request *request;
    struct list_query query;
    struct list_page page;
    bool escapes_urls;
    bool shows_owner;
    GString *entries;
    GString *prefixes;
};

static void listing_release(struct listing *listing) {
    g_string_free(listing->entries, TRUE);
    g_string_free(listing->prefixes, TRUE);
}

#define AUTO_LISTING(name, of) \
    AUTO(listing_release) \
    struct listing name = { \
        .request = (of), .entries = g_string_new(NULL), .prefixes = g_string_new(NULL)}

static void write_name(const struct listing *listing, GString *out, const char *element,
                       struct slice name) {
    xml_open(out, element);
    if (!listing->escapes_urls)
        xml_append_escaped(out, name);
    else if (name.len)
        uri_append_escaped(out, name, "/");
    xml_close(out, element);
}

static bool write_object(void *context, const struct scope *name, struct slice value,
                         struct error *err) {
    const struct listing *listing = context;
    struct manifest manifest;
    if (!manifest_decode(value, &manifest, err))
        return false;
    GString *out = listing->entries;
    xml_open(out, "Contents");
    write_name(listing, out, "Key", name->object);
    xml_date(out, "LastModified", manifest.modified_ms);
    xml_text(out, "ETag", etag_of(&manifest.fingerprint).text);
    checksum_write_kind(out, manifest.fingerprint.checksum.kind,
                        manifest.fingerprint.checksum_parts);
    xml_number(out, "Size", manifest.size);
    if (listing->shows_owner)
        xml_user(out, "Owner", listing->page.bucket.record.owner);
    xml_text(out, "StorageClass", "STANDARD");
    xml_close(out, "Contents");
    return true;
}

static void write_upload_id(GString *out, const char *element, const struct upload_id *id) {
    char text[2 * sizeof id->bytes + 1];
    hex_write(id->bytes, sizeof id->bytes, text);
    xml_text(out, element, text);
}

static bool write_upload(void *context, const struct scope *name, struct slice value,
                         struct error *err) {
    const struct listing *listing = context;
    struct upload_record upload;
    if (!upload_record_decode(value, &upload, err))
        return false;
    GString *out = listing->entries;
    xml_open(out, "Upload");
    write_name(listing, out, "Key", name->object);
    write_upload_id(out, "UploadId", &name->upload);
    xml_user(out, "Initiator", listing->page.bucket.record.owner);
    xml_user(out, "Owner", listing->page.bucket.record.owner);
    xml_text(out, "StorageClass", "STANDARD");
    xml_date(out, "Initiated", upload.initiated_ms);
    checksum_write_kind(out, upload.checksum_kind, upload.composite);
    xml_close(out, "Upload");
    return true;
}

static void write_common_prefix(void *context, struct slice prefix) {
    const struct listing *listing = context;
    xml_open(listing->prefixes, "CommonPrefixes");
    write_name(listing, listing->prefixes, "Prefix", prefix);
    xml_close(listing->prefixes, "CommonPrefixes");
}

/* The caller has set where the page starts. */
static bool run(struct listing *listing, enum family family, const char *size_parameter,
                struct error *err) {
    struct request *request = listing->request;
    struct slice encoding = http_query(request->http, "encoding-type");
    listing->escapes_urls = slice_is_any_case(encoding, "url");
    if (encoding.len && !listing->escapes_urls)
        return error_explain(err, ERR_INVALID_ARGUMENT, "The only encoding-type is url.");
    uint64_t limit;
    if (!request_page_size(request, size_parameter, &limit, err))
        return false;
    listing->query.family = family;
    listing->query.bucket = request->name.bucket;
    listing->query.prefix = http_query(request->http, "prefix");
    listing->query.delimiter = http_query(request->http, "delimiter");
    listing->query.limit = limit;
    struct list_visitor visitor = {family == FAMILY_UPLOAD ? write_upload : write_object,
                                   write_common_prefix, listing};
    return listing_run(request->objects, &listing->query, visitor, request->arena, &listing->page,
                       err);
}

/* What all three listings end with. */
static bool write_page(const struct listing *listing, GString *out, const char *size_element,
                       const char *root) {
    write_name(listing, out, "Prefix", listing->query.prefix);
    if (listing->query.delimiter.len)
        write_name(listing, out, "Delimiter", listing->query.delimiter);
    xml_number(out, size_element, listing->query.limit);
    if (listing->escapes_urls)
        xml_text(out, "EncodingType", "url");
    xml_bool(out, "IsTruncated", listing->page.truncated);
    slice_append(out, slice_of_string(listing->entries));
    slice_append(out, slice_of_string(listing->prefixes));
    xml_close(out, root);
    return true;
}

bool handle_list_objects(struct request *request, struct error *err) {
    AUTO_LISTING(listing, request);
    listing.shows_owner = true;
    listing.query.after = http_query(request->http, "marker");
    if (!run(&listing, FAMILY_MANIFEST, "max-keys", err))
        return false;
    GString *out = reply_xml(request, "ListBucketResult");
    xml_slice(out, "Name", request->name.bucket);
    write_name(&listing, out, "Marker", listing.query.after);
    if (listing.page.truncated && listing.query.delimiter.len)
        write_name(&listing, out, "NextMarker", listing.page.last);
    return write_page(&listing, out, "MaxKeys", "ListBucketResult");
}

bool handle_list_objects_v2(struct request *request, struct error *err) {
    if (!slice_is(http_query(request->http, "list-type"), "2"))
        return error_explain(err, ERR_INVALID_ARGUMENT, "The only list-type is 2.");
    AUTO_LISTING(listing, request);
    struct slice start_after = http_query(request->http, "start-after");
    struct slice token = http_query(request->http, "continuation-token");
    listing.shows_owner = slice_is_any_case(http_query(request->http, "fetch-owner"), "true");
    listing.query.after = start_after;
    if (token.len && (!base64_decode(request->arena, token, &listing.query.after) ||
                      !slice_is_utf8(listing.query.after)))
        return error_explain(err, ERR_INVALID_ARGUMENT, "The continuation token is not valid.");
    if (!run(&listing, FAMILY_MANIFEST, "max-keys", err))
        return false;
    GString *out = reply_xml(request, "ListBucketResult");
    xml_slice(out, "Name", request->name.bucket);
    if (start_after.ptr)
        write_name(&listing, out, "StartAfter", start_after);
    if (token.ptr)
        xml_slice(out, "ContinuationToken", token);
    if (listing.page.truncated)
        xml_text(out, "NextContinuationToken", base64_encode(request->arena, listing.page.last));
    xml_number(out, "KeyCount", listing.page.count);
    return write_page(&listing, out, "MaxKeys", "ListBucketResult");
}

bool handle_list_uploads(struct request *request, struct error *err) {
    AUTO_LISTING(listing, request);
    struct slice id_marker = http_query(request->http, "upload-id-marker");
    struct upload_id after_upload;
    listing.query.after = http_query(request->http, "key-marker");
    if (listing.query.after.len && id_marker.len) {
        if (!hex_decode(id_marker, after_upload.bytes, sizeof after_upload.bytes))
            return error_explain(err, ERR_INVALID_ARGUMENT, "upload-id-marker is no upload's id.");
        listing.query.after_upload = &after_upload;
    }
    if (!run(&listing, FAMILY_UPLOAD, "max-uploads", err))
        return false;
    GString *out = reply_xml(request, "ListMultipartUploadsResult");
    xml_slice(out, "Bucket", request->name.bucket);
    write_name(&listing, out, "KeyMarker", listing.query.after);
    xml_slice(out, "UploadIdMarker", id_marker);
    if (listing.page.truncated) {
        write_name(&listing, out, "NextKeyMarker", listing.page.last);
        if (!listing.page.last_is_prefix)
            write_upload_id(out, "NextUploadIdMarker", &listing.page.last_upload);
    }
    return write_page(&listing, out, "MaxUploads", "ListMultipartUploadsResult");
}
