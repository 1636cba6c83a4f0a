#include "s3api/core/unsupported.h"

#include "s3api/core/routes.h"
#include "s3api/object/encryption_headers.h"

static const struct {
    const char *prefix;
    const char *feature;
} refusals[] = {
    {"x-amz-bucket-namespace", "bucket namespaces"},
    {"x-amz-confirm-remove-self-bucket-access", "locking an owner out of its bucket's policy"},
    {"x-amz-meta-snowball-auto-extract", "extracting a tar file"},
    {"x-amz-mfa", "MFA"},
    {"x-amz-object-if-match", "annotations"},
    {"x-amz-rename-source", "renaming"},
    {"x-amz-write-offset-bytes", "appending"},
    {"x-minio-extract", "reading inside a zip file"},
    {"x-minio-force-create", "creating a bucket by force"},
    {"x-minio-force-delete", "deleting by force"},
    {"x-minio-source-", "MinIO's replication"},
};

static const char *const conditions[] = {"if-match", "if-none-match", "if-modified-since",
                                         "if-unmodified-since", NULL};

static const char *const delete_conditions[] = {"x-amz-if-match-size",
                                                "x-amz-if-match-last-modified-time", NULL};

static const char *const lock_headers[] = {"x-amz-object-lock-legal-hold", "x-amz-object-lock-mode",
                                           "x-amz-object-lock-retain-until-date", NULL};

static bool asks_for_default(const struct field *header) {
    return header->value.len == 0 || slice_is_any_case(header->value, "false") ||
           (slice_is(header->name, "x-amz-bucket-namespace") &&
            slice_is_any_case(header->value, "global"));
}

static bool refuse_feature(const struct field *header, struct error *err) {
    if (!slice_starts_with(header->name, SLICE("x-")))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (slice_starts_with(header->name, slice_of(refusals[i].prefix)) &&
            !asks_for_default(header))
            return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support %s (%s).",
                                 refusals[i].feature, header->name.ptr);
    /* If an unknown lock header were ignored, the client would believe the object to be locked. */
    if (g_str_has_prefix(header->name.ptr, "x-amz-object-lock-") &&
        !g_strv_contains(lock_headers, header->name.ptr))
        return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support the header %s.",
                             header->name.ptr);
    return true;
}

/* Every If-* header counts as a condition, because libmicrohttpd appends a folded line to the
 * header's name, and such a condition must not be ignored. */
static bool refuse_condition(const struct request *request, const char *name, struct error *err) {
    bool is_condition = g_str_has_prefix(name, "if-") || g_str_has_prefix(name, "x-amz-if-");
    if (http_is_read(request->http) || !is_condition ||
        (request->route->is_conditional && g_strv_contains(conditions, name)) ||
        (request->route->handle == handle_delete_object &&
         g_strv_contains(delete_conditions, name)))
        return true;
    return error_explain(err, ERR_NOT_IMPLEMENTED, "%s does not support the header %s.",
                         request->route->name, name);
}

bool refuse_unsupported(const struct request *request, struct error *err) {
    /* Ignoring Content-Range would replace the whole object with a piece of it. */
    if (!http_is_read(request->http) && request_header(request, "content-range").ptr)
        return error_explain(err, ERR_NOT_IMPLEMENTED, "A write cannot have a Content-Range.");
    for (size_t i = 0; i < request->http->headers->len; i++) {
        const struct field *header = field_at(request->http->headers, i);
        if (!refuse_feature(header, err) || !refuse_condition(request, header->name.ptr, err))
            return false;
    }
    return encryption_refuse_misplaced(request, err);
}
