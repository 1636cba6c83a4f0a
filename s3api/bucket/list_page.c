#include "s3api/bucket/list_page.h"

#include "s3api/auth/acl.h"
#include "s3api/object/labels.h"
#include "s3api/xml/xml_write.h"
#include "src/base/date.h"
#include "src/base/text.h"
#include "src/object/crypto/etag_seal.h"

void listing_release(struct listing *listing) {
    g_string_free(listing->entries, TRUE);
    g_string_free(listing->prefixes, TRUE);
}

void listing_write_name(const struct listing *listing, GString *out, const char *element,
                        struct slice name) {
    xml_open(out, element);
    if (!listing->escapes_urls)
        xml_append_escaped(out, name);
    else if (name.len)
        uri_append_escaped(out, name, "/");
    xml_close(out, element);
}

void listing_write_common_prefix(void *context, struct slice prefix) {
    const struct listing *listing = context;
    xml_open(listing->prefixes, "CommonPrefixes");
    listing_write_name(listing, listing->prefixes, "Prefix", prefix);
    xml_close(listing->prefixes, "CommonPrefixes");
}

bool listing_write_end(const struct listing *listing, GString *out, const char *size_element,
                       const char *root) {
    listing_write_name(listing, out, "Prefix", listing->query.prefix);
    if (listing->query.delimiter.len)
        listing_write_name(listing, out, "Delimiter", listing->query.delimiter);
    xml_number(out, size_element, listing->query.limit);
    if (listing->escapes_urls)
        xml_text(out, "EncodingType", "url");
    xml_bool(out, "IsTruncated", listing->page.truncated);
    slice_append(out, slice_of_string(listing->entries));
    slice_append(out, slice_of_string(listing->prefixes));
    xml_close(out, root);
    return true;
}

void listing_write_object(const struct listing *listing, const struct manifest *manifest) {
    GString *out = listing->entries;
    if (manifest->lists_ms)
        xml_text(out, "LastModified", date_iso(manifest->modified_ms).text);
    else
        xml_date(out, "LastModified", manifest->modified_ms);
    if (listing->shows_owner)
        xml_user(out, "Owner",
                 acl_owner_of(&listing->request->bucket.record, &manifest->attributes));
    if (manifest->body == BODY_DELETE_MARKER)
        return;
    /* An ETag that cannot be decrypted is left out, so that a node without the master key still
     * lists every object. */
    struct fingerprint fingerprint = manifest->fingerprint;
    struct error ignored;
    if (etag_unseal(listing->request->objects->vault, &fingerprint.md5, &ignored))
        xml_text(out, "ETag", etag_of(&fingerprint).text);
    checksum_write_kind(out, manifest->fingerprint.checksum.kind,
                        manifest->fingerprint.checksum_parts);
    xml_number(out, "Size", manifest->size);
    labels_write_listed(listing->request, out, &manifest->attributes);
    if (acl_is_marked_public(listing->request, &manifest->attributes))
        xml_bool(out, "IsPublic", true);
}

bool listing_read_query(struct listing *listing, const char *size_parameter, struct error *err) {
    struct request *request = listing->request;
    struct slice encoding = http_query(request->http, "encoding-type");
    listing->escapes_urls = slice_is_any_case(encoding, "url");
    if (encoding.len && !listing->escapes_urls)
        return error_explain(err, ERR_INVALID_ARGUMENT, "The only encoding-type is url.");
    uint64_t limit;
    if (!request_page_size(request, size_parameter, &limit, err))
        return false;
    listing->query.prefix = http_query(request->http, "prefix");
    listing->query.delimiter = http_query(request->http, "delimiter");
    listing->query.limit = limit;
    return true;
}
