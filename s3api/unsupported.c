#include "s3api/unsupported.h"

#include "s3api/routes.h"

static const struct {
    const char *prefix;
    const char *feature;
} refusals[] = {
    {"x-amz-acl", "ACLs"},
    {"x-amz-bucket-namespace", "bucket namespaces"},
    {"x-amz-bucket-object-lock-enabled", "object lock"},
    {"x-amz-copy-source-server-side-encryption", "server-side encryption"},
    {"x-amz-grant-", "ACLs"},
    {"x-amz-if-match-", "this condition"},
    {"x-amz-mfa", "MFA"},
    {"x-amz-object-lock-", "object lock"},
    {"x-amz-object-ownership", "ownership controls"},
    {"x-amz-rename-source", "renaming"},
    {"x-amz-server-side-encryption", "server-side encryption"},
    {"x-amz-tagging", "tags"},
    {"x-amz-website-redirect-location", "website hosting"},
    {"x-amz-write-offset-bytes", "appending"},
};

/* These ask for what Talus does anyway. */
static const struct {
    const char *name;
    const char *value;
} harmless[] = {
    {"x-amz-acl", "private"},
    {"x-amz-acl", "bucket-owner-full-control"},
    {"x-amz-acl", "bucket-owner-read"},
    {"x-amz-bucket-namespace", "global"},
    {"x-amz-bucket-object-lock-enabled", "false"},
    {"x-amz-object-lock-legal-hold", "OFF"},
    {"x-amz-object-ownership", "BucketOwnerEnforced"},
    {"x-amz-server-side-encryption-bucket-key-enabled", "false"},
    {"x-amz-tagging-directive", "COPY"},
    {"x-amz-tagging-directive", "REPLACE"},
};

static const char *const conditions[] = {"if-match", "if-none-match", "if-modified-since",
                                         "if-unmodified-since", NULL};

static bool is_harmless(const struct field *header) {
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        if (slice_is(header->name, harmless[i].name) &&
            slice_is_any_case(header->value, harmless[i].value))
            return true;
    return header->value.len == 0;
}

static bool refuse_feature(const struct field *header, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (g_str_has_prefix(header->name.ptr, refusals[i].prefix) && !is_harmless(header))
            return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support %s (%s).",
                                 refusals[i].feature, header->name.ptr);
    return true;
}

/* Any If-* counts, since libmicrohttpd appends a folded line to the header's name. */
static bool refuse_condition(const struct request *request, const char *name, struct error *err) {
    if (http_is_read(request->http) || !g_str_has_prefix(name, "if-") ||
        (request->route->is_conditional && g_strv_contains(conditions, name)))
        return true;
    return error_explain(err, ERR_NOT_IMPLEMENTED, "%s does not support the header %s.",
                         request->route->name, name);
}

static bool check_owner(const struct request *request, const char *header, struct error *err) {
    struct slice owner = request_header(request, header);
    return !owner.ptr || slice_equal(owner, request->user) ||
           error_explain(err, ERR_ACCESS_DENIED, "The bucket's owner is not %s.", header);
}

bool refuse_unsupported(const struct request *request, struct error *err) {
    struct slice storage_class = request_header(request, "x-amz-storage-class");
    if (storage_class.ptr && !slice_is(storage_class, "STANDARD"))
        return error_code(err, ERR_INVALID_CLASS);
    /* Ignoring it would replace the whole object with a piece of it. */
    if (!http_is_read(request->http) && request_header(request, "content-range").ptr)
        return error_explain(err, ERR_NOT_IMPLEMENTED, "A write cannot have a Content-Range.");
    for (size_t i = 0; i < request->http->headers->len; i++) {
        const struct field *header = field_at(request->http->headers, i);
        if (!refuse_feature(header, err) || !refuse_condition(request, header->name.ptr, err))
            return false;
    }
    return check_owner(request, "x-amz-expected-bucket-owner", err) &&
           check_owner(request, "x-amz-source-expected-bucket-owner", err);
}
