#include "s3api/routes.h"

#include "s3api/body.h"

/* clang-format off */
const struct route routes[] = {
    {"ListBuckets",             {"GET",    ON_SERVICE, "",           false}, handle_list_buckets,          NULL, NULL, false},
    {"CreateBucket",            {"PUT",    ON_BUCKET,  "",           false}, handle_create_bucket,         body_expect_document, NULL, false},
    {"HeadBucket",              {"HEAD",   ON_BUCKET,  "",           false}, handle_head_bucket,           NULL, NULL, false},
    {"DeleteBucket",            {"DELETE", ON_BUCKET,  "",           false}, handle_delete_bucket,         NULL, NULL, false},
    {"GetBucketLocation",       {"GET",    ON_BUCKET,  "location",   false}, handle_get_bucket_location,   NULL, NULL, false},
    {"GetBucketVersioning",     {"GET",    ON_BUCKET,  "versioning", false}, handle_get_bucket_versioning, NULL, NULL, false},
    {"ListObjects",             {"GET",    ON_BUCKET,  "",           false}, handle_list_objects,          NULL, NULL, false},
    {"ListObjectsV2",           {"GET",    ON_BUCKET,  "list-type",  false}, handle_list_objects_v2,       NULL, NULL, false},
    {"ListMultipartUploads",    {"GET",    ON_BUCKET,  "uploads",    false}, handle_list_uploads,          NULL, NULL, false},
    {"DeleteObjects",           {"POST",   ON_BUCKET,  "delete",     false}, handle_delete_objects,        body_expect_document, NULL, false},
    {"GetObject",               {"GET",    ON_OBJECT,  "",           false}, handle_get_object,            NULL, NULL, false},
    {"HeadObject",              {"HEAD",   ON_OBJECT,  "",           false}, handle_get_object,            NULL, NULL, false},
    {"GetObjectTagging",        {"GET",    ON_OBJECT,  "tagging",    false}, handle_get_object_tagging,    NULL, NULL, false},
    {"PutObject",               {"PUT",    ON_OBJECT,  "",           false}, handle_put_object,            begin_put_object, NULL, true},
    {"CopyObject",              {"PUT",    ON_OBJECT,  "",           true},  handle_copy_object,           NULL, NULL, true},
    {"DeleteObject",            {"DELETE", ON_OBJECT,  "",           false}, handle_delete_object,         NULL, "versionId", true},
    {"CreateMultipartUpload",   {"POST",   ON_OBJECT,  "uploads",    false}, handle_create_upload,         NULL, NULL, false},
    {"UploadPart",              {"PUT",    ON_OBJECT,  "uploadId",   false}, handle_upload_part,           begin_upload_part, "partNumber", false},
    {"UploadPartCopy",          {"PUT",    ON_OBJECT,  "uploadId",   true},  handle_upload_part_copy,      NULL, "partNumber", false},
    {"CompleteMultipartUpload", {"POST",   ON_OBJECT,  "uploadId",   false}, handle_complete_upload,       body_expect_unsummed_document, NULL, true},
    {"AbortMultipartUpload",    {"DELETE", ON_OBJECT,  "uploadId",   false}, handle_abort_upload,          NULL, NULL, false},
    {"ListParts",               {"GET",    ON_OBJECT,  "uploadId",   false}, handle_list_parts,            NULL, NULL, false},
};
const size_t route_count = G_N_ELEMENTS(routes);

/* All that S3 has. A read ignores other parameters, which browsers add to get past caches. */
static const char *const subresources[] = {
    "abac", "accelerate", "acl", "analytics", "annotation", "attributes", "cors", "delete",
    "encryption", "intelligent-tiering", "inventory", "legal-hold", "lifecycle", "list-type",
    "location", "logging", "metadataAnnotationTable", "metadataConfiguration",
    "metadataInventoryTable", "metadataJournalTable", "metadataTable", "metrics", "notification",
    "object-lock", "ownershipControls", "policy", "policyStatus", "publicAccessBlock",
    "renameObject", "replication", "requestPayment", "restore", "retention", "select", "session",
    "tagging", "torrent", "uploadId", "uploads", "versioning", "versions", "website", NULL,
};
/* clang-format on */

static bool find_subresource(const struct http_request *request, const char **out,
                             struct error *err) {
    *out = "";
    for (size_t i = 0; i < request->query->len; i++) {
        const char *name = field_at(request->query, i)->name.ptr;
        if (!g_strv_contains(subresources, name) || g_str_equal(name, *out))
            continue;
        if (**out)
            return error_explain(err, ERR_INVALID_ARGUMENT, "?%s and ?%s exclude each other.", *out,
                                 name);
        *out = name;
    }
    return true;
}

static bool shape_equal(struct route_shape a, struct route_shape b) {
    return a.target == b.target && a.copies == b.copies && g_str_equal(a.method, b.method) &&
           g_str_equal(a.subresource, b.subresource);
}

static bool is_known_parameter(const struct route *route, struct slice name) {
    return slice_is(name, route->shape.subresource) ||
           (route->parameter && slice_is(name, route->parameter));
}

static bool check_parameters(const struct http_request *request, const struct route *route,
                             struct error *err) {
    for (size_t i = 0; i < request->query->len && !http_is_read(request); i++) {
        struct slice name = field_at(request->query, i)->name;
        if (!is_known_parameter(route, name))
            return error_explain(err, ERR_NOT_IMPLEMENTED, "%s does not support the parameter %s.",
                                 route->name, name.ptr);
    }
    return true;
}

static bool refuse_shape(struct route_shape shape, struct error *err) {
    if (shape.subresource[0])
        return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support %s ?%s.",
                             shape.method, shape.subresource);
    if (shape.target == ON_BUCKET && g_str_equal(shape.method, "POST"))
        return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support POST forms.");
    return error_code(err, ERR_METHOD_NOT_ALLOWED);
}

bool route_find(const struct http_request *request, enum target target, const struct route **out,
                struct error *err) {
    struct route_shape shape = {
        .method = request->method.ptr,
        .target = target,
        .copies = http_header(request, "x-amz-copy-source").ptr != NULL,
    };
    if (!find_subresource(request, &shape.subresource, err))
        return false;
    for (size_t i = 0; i < route_count; i++) {
        if (shape_equal(routes[i].shape, shape)) {
            *out = &routes[i];
            return check_parameters(request, *out, err);
        }
    }
    return refuse_shape(shape, err);
}
