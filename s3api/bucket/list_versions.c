/* list_versions.c holds the handler of ListObjectVersions. */
#include "s3api/bucket/list_page.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/object/read/version_walk.h"

static void write_version(const struct listing *listing, const struct walked_version *version) {
    const char *element = version->manifest.body == BODY_DELETE_MARKER ? "DeleteMarker" : "Version";
    GString *out = listing->entries;
    xml_open(out, element);
    listing_write_name(listing, out, "Key", version->key);
    xml_text(out, "VersionId", version_id_text(version->manifest.version).text);
    xml_bool(out, "IsLatest", version->is_latest);
    listing_write_object(listing, &version->manifest);
    xml_close(out, element);
}

static bool fill_page(struct listing *listing, struct version_walk *walk, struct version_id *last,
                      struct error *err) {
    struct list_page *page = &listing->page;
    while (listing->query.limit) {
        struct walked_version version;
        if (!version_walk_next(walk, &version, err))
            return false;
        page->truncated = version.key.ptr && page->count == listing->query.limit;
        if (!version.key.ptr || page->truncated)
            break;
        struct slice group = listing_common_prefix(&listing->query, version.key);
        if (++page->count == listing->query.limit) {
            page->last = arena_copy(listing->request->arena, group.ptr ? group : version.key);
            page->last_is_prefix = group.ptr != NULL;
            /* Unlike a foreign id, a place still marks the page's end once it is deleted. */
            *last = version_id_place(&version.manifest.version);
        }
        if (group.ptr) {
            listing_write_common_prefix(listing, group);
            version_walk_skip(walk, group);
        } else {
            write_version(listing, &version);
        }
    }
    return true;
}

bool handle_list_versions(struct request *request, struct error *err) {
    AUTO_LISTING(listing, request);
    listing.shows_owner = true;
    listing.query.after = http_query(request->http, "key-marker");
    struct slice id_marker = http_query(request->http, "version-id-marker");
    if (id_marker.len && !listing.query.after.len)
        return error_explain(err, ERR_INVALID_ARGUMENT, "version-id-marker needs a key-marker.");
    const struct version_id *after_version;
    struct version_id last = {0};
    g_autoptr(version_walk_t) walk = NULL;
    if (!read_version_id(id_marker.len ? id_marker : NO_SLICE, &request->version, &after_version,
                         err) ||
        !listing_read_query(&listing, "max-keys", err) ||
        !version_walk_open(request->view.snapshot, &request->bucket, &listing.query, after_version,
                           &walk, err) ||
        !fill_page(&listing, walk, &last, err))
        return false;
    GString *out = reply_xml(request, "ListVersionsResult");
    xml_slice(out, "Name", request->name.bucket);
    listing_write_name(&listing, out, "KeyMarker", listing.query.after);
    xml_slice(out, "VersionIdMarker", id_marker);
    if (listing.page.truncated)
        listing_write_name(&listing, out, "NextKeyMarker", listing.page.last);
    if (listing.page.truncated && !listing.page.last_is_prefix)
        xml_text(out, "NextVersionIdMarker", version_id_text(last).text);
    return listing_write_end(&listing, out, "MaxKeys", "ListVersionsResult");
}
