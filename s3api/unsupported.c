#include "s3api/unsupported.h"

#include "s3api/routes.h"

static const struct refusal {
    const char *prefix;
    const char *feature;
    const char *harmless[3]; /* Values that ask for what Talus does anyway. */
} refusals[] = {
    {"x-amz-acl", "ACLs", {"private", "bucket-owner-full-control", "bucket-owner-read"}},
    {"x-amz-bucket-object-lock-enabled", "object lock", {"false"}},
    {"x-amz-copy-source-server-side-encryption", "server-side encryption", {NULL}},
    {"x-amz-grant-", "ACLs", {NULL}},
    {"x-amz-if-match-", "this condition", {NULL}},
    {"x-amz-object-lock-", "object lock", {"OFF"}},
    {"x-amz-object-ownership", "ownership controls", {"BucketOwnerEnforced"}},
    {"x-amz-rename-source", "renaming", {NULL}},
    {"x-amz-server-side-encryption", "server-side encryption", {"false"}},
    {"x-amz-tagging", "tags", {"COPY", "REPLACE"}},
    {"x-amz-website-redirect-location", "website hosting", {NULL}},
    {"x-amz-write-offset-bytes", "appending", {NULL}},
};

static const char *const conditions[] = {"if-match", "if-none-match", "if-modified-since",
                                         "if-unmodified-since"};

static bool applies(const struct refusal *refusal, const struct field *header) {
    if (!header->value.len || !slice_starts_with(header->name, slice_of(refusal->prefix)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(refusal->harmless) && refusal->harmless[i]; i++)
        if (slice_is_any_case(header->value, refusal->harmless[i]))
            return false;
    return true;
}

static bool refuse_features(const GArray *headers, struct error *err) {
    for (size_t i = 0; i < headers->len; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(refusals); j++)
            if (applies(&refusals[j], field_at(headers, i)))
                return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support %s (%s).",
                                     refusals[j].feature, field_at(headers, i)->name.ptr);
    return true;
}

static bool refuse_conditions(const struct request *request, struct error *err) {
    if (http_is_read(request->http) || request->route->is_conditional)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        if (http_header(request->http, conditions[i]).ptr)
            return error_explain(err, ERR_NOT_IMPLEMENTED, "%s does not support the header %s.",
                                 request->route->name, conditions[i]);
    return true;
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
    return refuse_features(request->http->headers, err) && refuse_conditions(request, err) &&
           check_owner(request, "x-amz-expected-bucket-owner", err) &&
           check_owner(request, "x-amz-source-expected-bucket-owner", err);
}
