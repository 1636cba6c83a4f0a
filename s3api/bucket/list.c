/* list.c holds the handlers of ListObjects, ListObjectsV2 and ListMultipartUploads. */
#include "keys/records/labels.h"
#include "s3api/auth/acl.h"
#include "s3api/bucket/list_page.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/base/text.h"

static bool write_object(void *context, const struct scope *name, struct slice value,
                         struct error *err) {
    const struct listing *listing = context;
    struct manifest manifest;
    if (!manifest_decode(value, &manifest, err))
        return false;
    GString *out = listing->entries;
    xml_open(out, "Contents");
    listing_write_name(listing, out, "Key", name->object);
    listing_write_object(listing, &manifest);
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
    listing_write_name(listing, out, "Key", name->object);
    write_upload_id(out, "UploadId", &name->upload);
    struct slice owner = acl_owner_of(&listing->request->bucket.record, &upload.attributes);
    xml_user(out, "Initiator", upload.initiator.len ? upload.initiator : owner);
    xml_user(out, "Owner", owner);
    xml_slice(out, "StorageClass", label_storage_class(&upload.attributes));
    xml_date(out, "Initiated", upload.initiated_ms);
    checksum_write_kind(out, upload.checksum_kind, upload.composite);
    xml_close(out, "Upload");
    return true;
}

/* Fills one page of the listing. The caller has already set where the page starts. */
static bool fill_page(struct listing *listing, enum family family, const char *size_parameter,
                      struct error *err) {
    struct request *request = listing->request;
    listing->query.family = family;
    struct list_visitor visitor = {family == FAMILY_UPLOAD ? write_upload : write_object,
                                   listing_write_common_prefix, listing};
    return listing_read_query(listing, size_parameter, err) &&
           listing_run(request->view.snapshot, &request->bucket, &listing->query, visitor,
                       request->arena, &listing->page, err);
}

bool handle_list_objects(struct request *request, struct error *err) {
    AUTO_LISTING(listing, request);
    listing.shows_owner = true;
    listing.query.after = http_query(request->http, "marker");
    if (!fill_page(&listing, FAMILY_MANIFEST, "max-keys", err))
        return false;
    GString *out = reply_xml(request, "ListBucketResult");
    xml_slice(out, "Name", request->name.bucket);
    listing_write_name(&listing, out, "Marker", listing.query.after);
    if (listing.page.truncated && listing.query.delimiter.len)
        listing_write_name(&listing, out, "NextMarker", listing.page.last);
    return listing_write_end(&listing, out, "MaxKeys", "ListBucketResult");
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
    if (!fill_page(&listing, FAMILY_MANIFEST, "max-keys", err))
        return false;
    GString *out = reply_xml(request, "ListBucketResult");
    xml_slice(out, "Name", request->name.bucket);
    if (start_after.ptr)
        listing_write_name(&listing, out, "StartAfter", start_after);
    if (token.ptr)
        xml_slice(out, "ContinuationToken", token);
    if (listing.page.truncated)
        xml_text(out, "NextContinuationToken", base64_encode(request->arena, listing.page.last));
    xml_number(out, "KeyCount", listing.page.count);
    return listing_write_end(&listing, out, "MaxKeys", "ListBucketResult");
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
    if (!fill_page(&listing, FAMILY_UPLOAD, "max-uploads", err))
        return false;
    GString *out = reply_xml(request, "ListMultipartUploadsResult");
    xml_slice(out, "Bucket", request->name.bucket);
    listing_write_name(&listing, out, "KeyMarker", listing.query.after);
    xml_slice(out, "UploadIdMarker", id_marker);
    if (listing.page.truncated) {
        listing_write_name(&listing, out, "NextKeyMarker", listing.page.last);
        if (!listing.page.last_is_prefix)
            write_upload_id(out, "NextUploadIdMarker", &listing.page.last_upload);
    }
    return listing_write_end(&listing, out, "MaxUploads", "ListMultipartUploadsResult");
}
