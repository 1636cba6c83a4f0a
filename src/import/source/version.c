#include "src/import/source/version.h"

#include "s3api/core/checksums.h"
#include "s3api/object/labels.h"
#include "s3api/object/metadata.h"
#include "s3api/object/object_lock.h"
#include "s3api/object/tags.h"

static struct source_request request_for(const struct source_version *version,
                                         struct arena *arena) {
    const struct source_entry *entry = version->entry;
    return (struct source_request){
        .bucket = version->bucket,
        .key = entry->key,
        .query = source_pairs_with(arena, NO_SLICE, "versionId",
                                   version->is_versioned ? entry->version_id : NO_SLICE)};
}

static struct source_request request_for_listed(const struct source_version *version,
                                                struct arena *arena) {
    const struct source_entry *entry = version->entry;
    struct source_request request = request_for(version, arena);
    GString *headers = g_string_new(NULL);
    pair_list_add(headers, SLICE("x-amz-checksum-mode"), SLICE("ENABLED"));
    /* SeaweedFS compares If-Match with the latest version, whichever one is named. */
    if (entry->etag.len && !version->is_versioned)
        pair_list_add(headers, SLICE("if-match"),
                      slice_of(arena_printf(arena, "\"%.*s\"", SLICE_ARGS(entry->etag))));
    /* This makes MinIO send the tags along, which saves a request. */
    if (entry->has_labels && entry->tags.len)
        pair_list_add(headers, SLICE("x-amz-tagging-directive"), SLICE("ACCESS"));
    request.headers = arena_take(arena, headers);
    return request;
}

static bool read_labels(const struct http_request *http, GString *list,
                        struct source_description *out, struct error *err) {
    struct slice class = http_header(http, LABEL_STORAGE_CLASS);
    struct slice location = http_header(http, LABEL_REDIRECT);
    out->has_unknown_class = class.len && !labels_has_storage_class(class.ptr);
    if (class.len && !out->has_unknown_class && !slice_is(class, STANDARD_CLASS))
        pair_list_add(list, SLICE(LABEL_STORAGE_CLASS), class);
    return !location.len || labels_add_redirect(location, list, err);
}

static bool read_tags(const struct http_request *http, struct arena *arena, struct slice *out,
                      struct error *err) {
    struct slice count = http_header(http, "x-amz-tagging-count");
    struct slice text = http_header(http, "x-amz-tagging");
    *out = NO_SLICE;
    return (count.len && !slice_is(count, "0") && !text.len) ||
           tags_parse_header(text, arena, out, err);
}

static bool has_checksum_of_parts(const struct http_request *http) {
    for (size_t i = 0; i < http->headers->len; i++) {
        const struct field *header = field_at(http->headers, i);
        if (slice_starts_with(header->name, SLICE("x-amz-checksum-")) &&
            (strchr(header->value.ptr, '-') || slice_is(header->value, "COMPOSITE")))
            return true;
    }
    return false;
}

bool source_describe(struct slice headers, struct arena *arena, struct source_description *out,
                     struct error *err) {
    AUTO(http_request_release) struct http_request http;
    http_request_init(&http);
    for (struct slice name, value; pair_list_next(&headers, &name, &value);)
        http_add_header(&http, name, value);
    *out = (struct source_description){0};
    struct attributes *attributes = &out->attributes;
    g_autoptr(GString) labels = g_string_new(NULL);
    struct slice metadata;
    if (!http_finish_headers(&http, err) || !metadata_parse(&http, false, &metadata, err) ||
        !read_labels(&http, labels, out, err) || !read_tags(&http, arena, &attributes->tags, err) ||
        !checksum_from_headers(&http, &out->checksum, err))
        return false;
    attributes->headers = arena_join(arena, metadata, slice_of_string(labels));
    out->is_encrypted = http_header(&http, "x-amz-server-side-encryption").len;
    out->is_checksum_of_parts = has_checksum_of_parts(&http);
    out->hides_metadata = http_header(&http, "x-amz-missing-meta").len;
    return object_lock_parse(http_header(&http, "x-amz-object-lock-mode"),
                             http_header(&http, "x-amz-object-lock-retain-until-date"),
                             http_header(&http, "x-amz-object-lock-legal-hold"), &attributes->lock,
                             err);
}

static bool refuse_changed(struct error *err) {
    return error_explain(err, ERR_SOURCE_CHANGED,
                         "The source gives another ETag or size than it lists.");
}

/* Not every server heeds If-Match. */
static bool require_listed(const struct source_entry *entry, const struct remote_reply *reply,
                           bool is_whole, struct error *err) {
    struct slice etag = source_etag_unquote(pair_list_find(reply->headers, SLICE("etag")));
    uint64_t size;
    if (etag.len && entry->etag.len && !slice_equal(etag, entry->etag))
        return refuse_changed(err);
    return !is_whole ||
           !slice_to_number(pair_list_find(reply->headers, SLICE("content-length")), 10, &size) ||
           size == entry->size || refuse_changed(err);
}

static bool ask_for_version(struct remote_link *link, const struct source_request *request,
                            struct arena *arena, struct remote_reply *out, struct error *err) {
    if (source_ask(link, request, arena, out, err))
        return true;
    if (out->status == 400 && (request->is_head || slice_is(out->code, "InvalidRequest") ||
                               slice_is(out->code, "InvalidArgument")))
        return error_explain(err, ERR_REMOTE_REFUSES,
                             "The source answers 400, as it does for what is encrypted with a "
                             "customer's key (SSE-C).");
    return false;
}

bool source_head(struct remote_link *link, const struct source_version *version,
                 struct arena *arena, struct source_description *out, struct error *err) {
    AUTO_ARENA scratch = {0};
    struct source_request request = request_for_listed(version, &scratch);
    struct remote_reply reply;
    request.is_head = true;
    return ask_for_version(link, &request, &scratch, &reply, err) &&
           require_listed(version->entry, &reply, true, err) &&
           source_describe(reply.headers, arena, out, err);
}

/* Ends a download once its headers have come. */
static bool refuse_bytes(void *context G_GNUC_UNUSED, struct slice bytes G_GNUC_UNUSED,
                         struct error *err) {
    return error_set(err, ERR_VERSION_EXISTS, "the source has the version");
}

/* A server that does not know the subresource may send the object. */
bool source_is_denied(struct remote_link *link, const struct source_version *version,
                      const char *subresource, bool *is_denied, struct error *err) {
    AUTO_ARENA arena = {0};
    struct source_request request = request_for(version, &arena);
    struct remote_reply reply;
    request.query = source_pairs_with(&arena, request.query, subresource, SLICE(""));
    request.sink.write = refuse_bytes;
    bool has_reply = source_ask(link, &request, &arena, &reply, err);
    *is_denied = reply.status == 403;
    return has_reply || (err->code != ERR_UNAVAILABLE && err->code != ERR_SLOW_DOWN);
}

static bool require_readable(struct remote_link *link, const struct source_version *version,
                             const char *subresource, const char *action, struct error *err) {
    bool is_denied;
    return source_is_denied(link, version, subresource, &is_denied, err) &&
           (!is_denied ||
            error_explain(err, ERR_REMOTE_REFUSES,
                          "The remote's keys may not read its lock. They need %s.", action));
}

/* A reply just lacks the headers of a lock that the keys may not read. MinIO's listing shows it. */
static bool require_whole_lock(struct remote_link *link, const struct source_version *version,
                               const struct lock *shown, struct error *err) {
    const struct source_entry *entry = version->entry;
    bool may_be_retained = entry->has_labels ? entry->lock.mode != 0 : version->may_be_locked;
    bool may_be_held = entry->has_labels ? entry->lock.hold == HOLD_ON : version->may_be_locked;
    return (shown->mode || !may_be_retained ||
            require_readable(link, version, "retention", "s3:GetObjectRetention", err)) &&
           (shown->hold || !may_be_held ||
            require_readable(link, version, "legal-hold", "s3:GetObjectLegalHold", err));
}

bool source_complete(struct remote_link *link, const struct source_version *version,
                     struct arena *arena, struct source_description *description,
                     struct error *err) {
    if (!require_whole_lock(link, version, &description->attributes.lock, err))
        return false;
    if (description->attributes.tags.ptr)
        return true;
    struct source_request request = request_for(version, arena);
    struct remote_reply reply;
    request.query = source_pairs_with(arena, request.query, "tagging", SLICE(""));
    return source_ask(link, &request, arena, &reply, err) &&
           tags_parse_document(reply.body, OBJECT_TAGS_MAX, arena, &description->attributes.tags,
                               err);
}

struct download {
    const struct source_entry *entry;
    const char *range; /* The Content-Range to expect, or NULL for the whole. */
    uint64_t left_bytes;
    struct remote_sink sink;
};

static bool begin_download(void *context, const struct remote_reply *reply, struct error *err) {
    const struct download *download = context;
    if (!require_listed(download->entry, reply, !download->range, err))
        return false;
    if (download->range &&
        !slice_is(pair_list_find(reply->headers, SLICE("content-range")), download->range))
        return error_explain(err, ERR_REMOTE_REFUSES,
                             "The source gives another range than was asked for.");
    return !download->sink.begin || download->sink.begin(download->sink.context, reply, err);
}

static bool take_bytes(void *context, struct slice bytes, struct error *err) {
    struct download *download = context;
    if (bytes.len > download->left_bytes)
        return refuse_changed(err);
    download->left_bytes -= bytes.len;
    return download->sink.write(download->sink.context, bytes, err);
}

bool source_read(struct remote_link *link, const struct source_version *version, uint64_t start,
                 uint64_t size, struct remote_sink sink, struct error *err) {
    AUTO_ARENA arena = {0};
    struct download download = {version->entry, .left_bytes = size, .sink = sink};
    struct source_request request = request_for_listed(version, &arena);
    request.sink = (struct remote_sink){begin_download, take_bytes, &download};
    if (size < version->entry->size) {
        if (!size)
            return true;
        const char *span = arena_printf(&arena, "%" PRIu64 "-%" PRIu64, start, start + size - 1);
        download.range = arena_printf(&arena, "bytes %s/%" PRIu64, span, version->entry->size);
        request.headers = source_pairs_with(&arena, request.headers, "range",
                                            slice_of(arena_printf(&arena, "bytes=%s", span)));
    }
    struct remote_reply reply;
    return ask_for_version(link, &request, &arena, &reply, err) &&
           (!download.left_bytes ||
            error_explain(err, ERR_UNAVAILABLE, "The source's answer ends too early."));
}

static bool read_part_size(const struct remote_reply *reply, const struct source_entry *entry,
                           uint64_t *size) {
    return reply->status / 100 == 2 &&
           slice_to_number(pair_list_find(reply->headers, SLICE("content-length")), 10, size) &&
           (reply->status == 206 || *size < entry->size);
}

bool source_part_size(struct remote_link *link, const struct source_version *version,
                      unsigned number, uint64_t *size, bool *is_known, struct error *err) {
    AUTO_ARENA arena = {0};
    struct source_request request = request_for_listed(version, &arena);
    struct remote_reply reply;
    request.is_head = true;
    request.query = source_pairs_with(&arena, request.query, "partNumber",
                                      slice_of(arena_printf(&arena, "%u", number)));
    bool has_reply = source_ask(link, &request, &arena, &reply, err);
    /* SeaweedFS heeds partNumber only in a GET. */
    if (has_reply && !read_part_size(&reply, version->entry, size)) {
        request.is_head = false;
        request.sink.write = refuse_bytes;
        has_reply =
            source_ask(link, &request, &arena, &reply, err) || err->code == ERR_VERSION_EXISTS;
    }
    *is_known = has_reply && read_part_size(&reply, version->entry, size);
    return has_reply || err->code == ERR_REMOTE_REFUSES;
}

/* It is a GET, since the 404 of a HEAD may as well be a missing bucket's, or a proxy's. */
bool source_confirm_gone(struct remote_link *link, const struct source_version *version,
                         bool *is_gone, struct error *err) {
    AUTO_ARENA arena = {0};
    struct source_request request = request_for(version, &arena);
    struct remote_reply reply;
    request.sink.write = refuse_bytes;
    *is_gone = false;
    if (source_ask(link, &request, &arena, &reply, err))
        return true;
    *is_gone = reply.status == 404 && err->code == ERR_SOURCE_CHANGED &&
               !slice_is(pair_list_find(reply.headers, SLICE("x-amz-delete-marker")), "true");
    return err->code != ERR_UNAVAILABLE && err->code != ERR_SLOW_DOWN;
}
