#include "src/import/source/listing.h"

#include "s3api/object/object_lock.h"
#include "s3api/object/tags.h"
#include "src/base/date.h"
#include "src/base/text.h"

enum {
    /* This is well above the longest key, which is then refused by name. */
    TEXT_BYTES_MAX = 8 * KIB
};

struct reading {
    struct arena *arena;
    bool is_encoded; /* A server that ignores encoding-type does not echo it. */
};

/* AWS warns that a listing with the status 200 may be broken, so another try may succeed. */
static bool refuse(struct error *err, const char *element) {
    return error_explain(err, ERR_UNAVAILABLE, "The source's listing has no valid <%s>.", element);
}

struct slice source_etag_unquote(struct slice text) {
    if (text.len >= 2 && text.ptr[0] == '"' && text.ptr[text.len - 1] == '"')
        return slice_at(text.ptr + 1, text.len - 2);
    return text;
}

static bool read_text(const struct reading *reading, const struct xml_node *parent,
                      const char *name, struct slice *out, struct error *err) {
    *out = arena_copy(reading->arena, xml_value(parent, name));
    return out->len <= TEXT_BYTES_MAX || refuse(err, name);
}

/* The text is not trimmed, since blanks are part of a key. */
static bool read_key(const struct reading *reading, const struct xml_node *parent, const char *name,
                     struct slice *out, struct error *err) {
    const struct xml_node *node = xml_find(parent->first_child, name);
    if (!node || !node->text.len || node->text.len > TEXT_BYTES_MAX)
        return refuse(err, name);
    if (reading->is_encoded)
        return uri_unescape_plus(reading->arena, node->text, out) || refuse(err, name);
    *out = arena_copy(reading->arena, node->text);
    return true;
}

static struct slice find_metadata(const struct xml_node *metadata, const char *name) {
    for (const struct xml_node *child = metadata->first_child; child; child = child->next)
        if (g_ascii_strcasecmp(child->name, name) == 0)
            return slice_trim(child->text);
    return NO_SLICE;
}

/* Labels that cannot be read are left out, and are met again when the version is fetched. */
static void read_labels(const struct xml_node *node, struct arena *arena,
                        struct source_entry *out) {
    const struct xml_node *metadata = xml_find(node->first_child, "UserMetadata");
    struct error ignored;
    if (!metadata)
        return;
    out->needs_customer_key =
        find_metadata(metadata, "x-amz-server-side-encryption-customer-algorithm").len;
    out->has_labels =
        tags_parse_header(xml_value(node, "UserTags"), arena, &out->tags, &ignored) &&
        object_lock_parse(find_metadata(metadata, "x-amz-object-lock-mode"),
                          find_metadata(metadata, "x-amz-object-lock-retain-until-date"),
                          find_metadata(metadata, "x-amz-object-lock-legal-hold"), &out->lock,
                          &ignored);
}

static bool read_entry(const struct reading *reading, const struct xml_node *node,
                       struct source_entry *out, struct error *err) {
    out->is_marker = g_str_equal(node->name, "DeleteMarker");
    out->is_latest =
        g_str_equal(node->name, "Contents") || slice_is(xml_value(node, "IsLatest"), "true");
    if (!read_key(reading, node, "Key", &out->key, err) ||
        !read_text(reading, node, "VersionId", &out->version_id, err))
        return false;
    if (!out->version_id.len)
        out->version_id = SLICE("null");
    if (!date_parse_iso(xml_value(node, "LastModified"), &out->modified_ms))
        return refuse(err, "LastModified");
    if (out->is_marker)
        return true;
    if (!read_text(reading, node, "ETag", &out->etag, err))
        return false;
    out->etag = source_etag_unquote(out->etag);
    read_labels(node, reading->arena, out);
    return slice_to_number(xml_value(node, "Size"), 10, &out->size) || refuse(err, "Size");
}

static bool is_entry(const struct xml_node *node) {
    return g_str_equal(node->name, "Version") || g_str_equal(node->name, "DeleteMarker") ||
           g_str_equal(node->name, "Contents");
}

static bool read_markers(const struct reading *reading, const struct xml_node *root,
                         bool is_versioned, struct source_page *out, struct error *err) {
    struct slice is_truncated = xml_value(root, "IsTruncated");
    if (slice_is(is_truncated, "false"))
        return true;
    if (!slice_is(is_truncated, "true"))
        return refuse(err, "IsTruncated");
    if (is_versioned)
        return read_key(reading, root, "NextKeyMarker", &out->marker, err) &&
               read_text(reading, root, "NextVersionIdMarker", &out->version_marker, err);
    /* A token is never encoded, and at some servers it is the last key as it is. */
    return read_key(&(struct reading){.arena = reading->arena}, root, "NextContinuationToken",
                    &out->marker, err);
}

bool source_page_parse(struct slice text, bool is_versioned, struct arena *arena,
                       struct source_page *out, struct error *err) {
    AUTO_ARENA scratch = {0};
    const char *root_name = is_versioned ? "ListVersionsResult" : "ListBucketResult";
    const struct xml_node *root;
    *out = (struct source_page){0};
    if (!xml_parse(text, root_name, &scratch, &root, err))
        return refuse(err, root_name);
    struct reading reading = {arena, slice_is(xml_value(root, "EncodingType"), "url")};
    size_t count = 0;
    for (const struct xml_node *node = root->first_child; node; node = node->next)
        count += is_entry(node);
    out->entries = arena_new(arena, struct source_entry, count);
    for (const struct xml_node *node = root->first_child; node; node = node->next)
        if (is_entry(node) && !read_entry(&reading, node, &out->entries[out->count++], err))
            return false;
    return read_markers(&reading, root, is_versioned, out, err);
}

static void add_if_set(GString *list, const char *name, struct slice value) {
    if (value.len)
        pair_list_add(list, slice_of(name), value);
}

static struct slice make_query(const struct source_query *query, bool with_labels,
                               struct arena *arena) {
    GString *list = g_string_new(NULL);
    if (query->is_versioned)
        pair_list_add(list, SLICE("versions"), SLICE(""));
    else
        pair_list_add(list, SLICE("list-type"), SLICE("2"));
    pair_list_add(list, SLICE("encoding-type"), SLICE("url"));
    pair_list_add(list, SLICE("max-keys"), slice_of(arena_printf(arena, "%u", query->limit)));
    add_if_set(list, "metadata", with_labels ? SLICE("true") : NO_SLICE);
    add_if_set(list, "prefix", query->prefix);
    add_if_set(list, query->is_versioned ? "key-marker" : "continuation-token", query->marker);
    add_if_set(list, "version-id-marker", query->version_marker);
    return arena_take(arena, list);
}

static bool fetch_page(struct remote_link *link, const struct source_query *query, bool with_labels,
                       struct arena *arena, struct source_page *out, unsigned *status,
                       struct error *err) {
    AUTO_ARENA scratch = {0};
    struct source_request request = {.bucket = query->bucket,
                                     .query = make_query(query, with_labels, &scratch)};
    struct remote_reply reply;
    bool has_reply = source_ask(link, &request, &scratch, &reply, err);
    *status = reply.status;
    return has_reply && source_page_parse(reply.body, query->is_versioned, arena, out, err);
}

bool source_list(struct remote_link *link, const struct source_query *query, struct arena *arena,
                 struct source_page *out, struct error *err) {
    unsigned status;
    bool has_page = fetch_page(link, query, query->wants_labels, arena, out, &status, err);
    /* MinIO makes an element of each name of metadata, which can break the XML or make it too long.
     */
    if (!has_page && query->wants_labels && status == 200)
        has_page = fetch_page(link, query, false, arena, out, &status, err);
    return has_page &&
           (!out->marker.len || !slice_equal(out->marker, query->marker) ||
            !slice_equal(out->version_marker, query->version_marker) ||
            error_explain(err, ERR_REMOTE_REFUSES, "The source's listing does not advance."));
}
