#include "s3api/core/routes.h"

#include "s3api/core/body.h"

/* clang-format off */
const struct route routes[] = {
    {"ListBuckets",                     {"GET",     ON_SERVICE, "",                  false}, AUTHZ_SERVICE,      ACTION_LIST_ALL_BUCKETS,    handle_list_buckets,          NULL, NULL, false},
    {"CreateBucket",                    {"PUT",     ON_BUCKET,  "",                  false}, AUTHZ_SERVICE,      ACTION_CREATE_BUCKET,       handle_create_bucket,         body_expect_document, NULL, false},
    {"HeadBucket",                      {"HEAD",    ON_BUCKET,  "",                  false}, AUTHZ_BUCKET,       ACTION_LIST_BUCKET,         handle_head_bucket,           NULL, NULL, false},
    {"DeleteBucket",                    {"DELETE",  ON_BUCKET,  "",                  false}, AUTHZ_BUCKET,       ACTION_DELETE_BUCKET,       handle_delete_bucket,         NULL, NULL, false},
    {"GetBucketLocation",               {"GET",     ON_BUCKET,  "location",          false}, AUTHZ_BUCKET,       ACTION_GET_LOCATION,        handle_get_bucket_location,   NULL, NULL, false},
    {"GetBucketRequestPayment",         {"GET",     ON_BUCKET,  "requestPayment",    false}, AUTHZ_BUCKET,       ACTION_GET_REQUEST_PAYMENT, handle_get_request_payment,   NULL, NULL, false},
    {"GetBucketVersioning",             {"GET",     ON_BUCKET,  "versioning",        false}, AUTHZ_BUCKET,       ACTION_GET_VERSIONING,      handle_get_versioning,        NULL, NULL, false},
    {"PutBucketVersioning",             {"PUT",     ON_BUCKET,  "versioning",        false}, AUTHZ_BUCKET,       ACTION_PUT_VERSIONING,      handle_put_versioning,        body_expect_document, NULL, false},
    {"GetBucketAcl",                    {"GET",     ON_BUCKET,  "acl",               false}, AUTHZ_BUCKET,       ACTION_GET_BUCKET_ACL,      handle_get_bucket_acl,        NULL, NULL, false},
    {"PutBucketAcl",                    {"PUT",     ON_BUCKET,  "acl",               false}, AUTHZ_BUCKET,       ACTION_PUT_BUCKET_ACL,      handle_put_bucket_acl,        body_expect_document, NULL, false},
    {"GetBucketPolicy",                 {"GET",     ON_BUCKET,  "policy",            false}, AUTHZ_BUCKET,       ACTION_GET_POLICY,          handle_get_policy,            NULL, NULL, false},
    {"PutBucketPolicy",                 {"PUT",     ON_BUCKET,  "policy",            false}, AUTHZ_BUCKET,       ACTION_PUT_POLICY,          handle_put_policy,            body_expect_document, NULL, false},
    {"DeleteBucketPolicy",              {"DELETE",  ON_BUCKET,  "policy",            false}, AUTHZ_BUCKET,       ACTION_DELETE_POLICY,       handle_delete_policy,         NULL, NULL, false},
    {"GetBucketPolicyStatus",           {"GET",     ON_BUCKET,  "policyStatus",      false}, AUTHZ_BUCKET,       ACTION_GET_POLICY_STATUS,   handle_get_policy_status,     NULL, NULL, false},
    {"GetPublicAccessBlock",            {"GET",     ON_BUCKET,  "publicAccessBlock", false}, AUTHZ_BUCKET,       ACTION_GET_PUBLIC_BLOCK,    handle_get_public_block,      NULL, NULL, false},
    {"PutPublicAccessBlock",            {"PUT",     ON_BUCKET,  "publicAccessBlock", false}, AUTHZ_BUCKET,       ACTION_PUT_PUBLIC_BLOCK,    handle_put_public_block,      body_expect_document, NULL, false},
    {"DeletePublicAccessBlock",         {"DELETE",  ON_BUCKET,  "publicAccessBlock", false}, AUTHZ_BUCKET,       ACTION_PUT_PUBLIC_BLOCK,    handle_delete_public_block,   NULL, NULL, false},
    {"GetBucketOwnershipControls",      {"GET",     ON_BUCKET,  "ownershipControls", false}, AUTHZ_BUCKET,       ACTION_GET_OWNERSHIP,       handle_get_ownership,         NULL, NULL, false},
    {"PutBucketOwnershipControls",      {"PUT",     ON_BUCKET,  "ownershipControls", false}, AUTHZ_BUCKET,       ACTION_PUT_OWNERSHIP,       handle_put_ownership,         body_expect_document, NULL, false},
    {"DeleteBucketOwnershipControls",   {"DELETE",  ON_BUCKET,  "ownershipControls", false}, AUTHZ_BUCKET,       ACTION_PUT_OWNERSHIP,       handle_delete_ownership,      NULL, NULL, false},
    {"GetBucketTagging",                {"GET",     ON_BUCKET,  "tagging",           false}, AUTHZ_BUCKET,       ACTION_GET_BUCKET_TAGS,     handle_get_bucket_tags,       NULL, NULL, false},
    {"PutBucketTagging",                {"PUT",     ON_BUCKET,  "tagging",           false}, AUTHZ_BUCKET,       ACTION_PUT_BUCKET_TAGS,     handle_put_bucket_tags,       body_expect_document, NULL, false},
    {"DeleteBucketTagging",             {"DELETE",  ON_BUCKET,  "tagging",           false}, AUTHZ_BUCKET,       ACTION_PUT_BUCKET_TAGS,     handle_delete_bucket_tags,    NULL, NULL, false},
    {"GetBucketCors",                   {"GET",     ON_BUCKET,  "cors",              false}, AUTHZ_BUCKET,       ACTION_GET_CORS,            handle_get_cors,              NULL, NULL, false},
    {"PutBucketCors",                   {"PUT",     ON_BUCKET,  "cors",              false}, AUTHZ_BUCKET,       ACTION_PUT_CORS,            handle_put_cors,              body_expect_document, NULL, false},
    {"DeleteBucketCors",                {"DELETE",  ON_BUCKET,  "cors",              false}, AUTHZ_BUCKET,       ACTION_PUT_CORS,            handle_delete_cors,           NULL, NULL, false},
    {"GetBucketWebsite",                {"GET",     ON_BUCKET,  "website",           false}, AUTHZ_BUCKET,       ACTION_GET_WEBSITE,         handle_get_website,           NULL, NULL, false},
    {"PutBucketWebsite",                {"PUT",     ON_BUCKET,  "website",           false}, AUTHZ_BUCKET,       ACTION_PUT_WEBSITE,         handle_put_website,           body_expect_document, NULL, false},
    {"DeleteBucketWebsite",             {"DELETE",  ON_BUCKET,  "website",           false}, AUTHZ_BUCKET,       ACTION_DELETE_WEBSITE,      handle_delete_website,        NULL, NULL, false},
    {"GetBucketLifecycleConfiguration", {"GET",     ON_BUCKET,  "lifecycle",         false}, AUTHZ_BUCKET,       ACTION_GET_LIFECYCLE,       handle_get_lifecycle,         NULL, NULL, false},
    {"PutBucketLifecycleConfiguration", {"PUT",     ON_BUCKET,  "lifecycle",         false}, AUTHZ_BUCKET,       ACTION_PUT_LIFECYCLE,       handle_put_lifecycle,         body_expect_document, NULL, false},
    {"DeleteBucketLifecycle",           {"DELETE",  ON_BUCKET,  "lifecycle",         false}, AUTHZ_BUCKET,       ACTION_PUT_LIFECYCLE,       handle_delete_lifecycle,      NULL, NULL, false},
    {"GetBucketNotificationConfiguration", {"GET",  ON_BUCKET,  "notification",      false}, AUTHZ_BUCKET,       ACTION_GET_NOTIFICATION,    handle_get_notification,      NULL, NULL, false},
    {"PutBucketNotificationConfiguration", {"PUT",  ON_BUCKET,  "notification",      false}, AUTHZ_BUCKET,       ACTION_PUT_NOTIFICATION,    handle_put_notification,      body_expect_document, NULL, false},
    {"GetBucketReplication",            {"GET",     ON_BUCKET,  "replication",       false}, AUTHZ_BUCKET,       ACTION_GET_REPLICATION,     handle_get_replication,       NULL, NULL, false},
    {"PutBucketReplication",            {"PUT",     ON_BUCKET,  "replication",       false}, AUTHZ_BUCKET,       ACTION_PUT_REPLICATION,     handle_put_replication,       body_expect_document, NULL, false},
    {"DeleteBucketReplication",         {"DELETE",  ON_BUCKET,  "replication",       false}, AUTHZ_BUCKET,       ACTION_PUT_REPLICATION,     handle_delete_replication,    NULL, NULL, false},
    {"GetBucketEncryption",             {"GET",     ON_BUCKET,  "encryption",        false}, AUTHZ_BUCKET,       ACTION_GET_ENCRYPTION,      handle_get_encryption,        NULL, NULL, false},
    {"PutBucketEncryption",             {"PUT",     ON_BUCKET,  "encryption",        false}, AUTHZ_BUCKET,       ACTION_PUT_ENCRYPTION,      handle_put_encryption,        body_expect_document, NULL, false},
    {"DeleteBucketEncryption",          {"DELETE",  ON_BUCKET,  "encryption",        false}, AUTHZ_BUCKET,       ACTION_PUT_ENCRYPTION,      handle_delete_encryption,     NULL, NULL, false},
    {"GetObjectLockConfiguration",      {"GET",     ON_BUCKET,  "object-lock",       false}, AUTHZ_BUCKET,       ACTION_GET_BUCKET_LOCK,     handle_get_bucket_lock,       NULL, NULL, false},
    {"PutObjectLockConfiguration",      {"PUT",     ON_BUCKET,  "object-lock",       false}, AUTHZ_BUCKET,       ACTION_PUT_BUCKET_LOCK,     handle_put_bucket_lock,       body_expect_document, NULL, false},
    {"ListObjects",                     {"GET",     ON_BUCKET,  "",                  false}, AUTHZ_BUCKET,       ACTION_LIST_BUCKET,         handle_list_objects,          NULL, NULL, false},
    {"ListObjectsV2",                   {"GET",     ON_BUCKET,  "list-type",         false}, AUTHZ_BUCKET,       ACTION_LIST_BUCKET,         handle_list_objects_v2,       NULL, NULL, false},
    {"ListObjectVersions",              {"GET",     ON_BUCKET,  "versions",          false}, AUTHZ_BUCKET,       ACTION_LIST_VERSIONS,       handle_list_versions,         NULL, NULL, false},
    {"ListMultipartUploads",            {"GET",     ON_BUCKET,  "uploads",           false}, AUTHZ_BUCKET,       ACTION_LIST_UPLOADS,        handle_list_uploads,          NULL, NULL, false},
    {"DeleteObjects",                   {"POST",    ON_BUCKET,  "delete",            false}, AUTHZ_KEYS_IN_BODY, ACTION_DELETE_OBJECT,       handle_delete_objects,        body_expect_document, NULL, false},
    {"PostObject",                      {"POST",    ON_BUCKET,  "",                  false}, AUTHZ_KEYS_IN_BODY, ACTION_PUT_OBJECT,          handle_post_object,           begin_post_object, NULL, false},
    {"GetObject",                       {"GET",     ON_OBJECT,  "",                  false}, AUTHZ_OBJECT,       ACTION_GET_OBJECT,          handle_get_object,            NULL, NULL, false},
    {"HeadObject",                      {"HEAD",    ON_OBJECT,  "",                  false}, AUTHZ_OBJECT,       ACTION_GET_OBJECT,          handle_get_object,            NULL, NULL, false},
    {"GetObjectAttributes",             {"GET",     ON_OBJECT,  "attributes",        false}, AUTHZ_OBJECT,       ACTION_GET_OBJECT,          handle_get_object_attributes, NULL, NULL, false},
    {"PutObject",                       {"PUT",     ON_OBJECT,  "",                  false}, AUTHZ_BUCKET,       ACTION_PUT_OBJECT,          handle_put_object,            begin_put_object, NULL, true},
    {"CopyObject",                      {"PUT",     ON_OBJECT,  "",                  true},  AUTHZ_BUCKET,       ACTION_PUT_OBJECT,          handle_copy_object,           NULL, NULL, true},
    {"DeleteObject",                    {"DELETE",  ON_OBJECT,  "",                  false}, AUTHZ_BUCKET,       ACTION_DELETE_OBJECT,       handle_delete_object,         NULL, "versionId", true},
    {"GetObjectAcl",                    {"GET",     ON_OBJECT,  "acl",               false}, AUTHZ_OBJECT,       ACTION_GET_OBJECT_ACL,      handle_get_object_acl,        NULL, NULL, false},
    {"PutObjectAcl",                    {"PUT",     ON_OBJECT,  "acl",               false}, AUTHZ_OBJECT,       ACTION_PUT_OBJECT_ACL,      handle_put_object_acl,        body_expect_document, "versionId", false},
    {"GetObjectTagging",                {"GET",     ON_OBJECT,  "tagging",           false}, AUTHZ_OBJECT,       ACTION_GET_OBJECT_TAGS,     handle_get_object_tags,       NULL, NULL, false},
    {"PutObjectTagging",                {"PUT",     ON_OBJECT,  "tagging",           false}, AUTHZ_OBJECT,       ACTION_PUT_OBJECT_TAGS,     handle_put_object_tags,       body_expect_document, "versionId", false},
    {"DeleteObjectTagging",             {"DELETE",  ON_OBJECT,  "tagging",           false}, AUTHZ_OBJECT,       ACTION_DELETE_OBJECT_TAGS,  handle_delete_object_tags,    NULL, "versionId", false},
    {"GetObjectRetention",              {"GET",     ON_OBJECT,  "retention",         false}, AUTHZ_OBJECT,       ACTION_GET_RETENTION,       handle_get_retention,         NULL, NULL, false},
    {"PutObjectRetention",              {"PUT",     ON_OBJECT,  "retention",         false}, AUTHZ_OBJECT,       ACTION_PUT_RETENTION,       handle_put_retention,         body_expect_document, "versionId", false},
    {"GetObjectLegalHold",              {"GET",     ON_OBJECT,  "legal-hold",        false}, AUTHZ_OBJECT,       ACTION_GET_LEGAL_HOLD,      handle_get_legal_hold,        NULL, NULL, false},
    {"PutObjectLegalHold",              {"PUT",     ON_OBJECT,  "legal-hold",        false}, AUTHZ_OBJECT,       ACTION_PUT_LEGAL_HOLD,      handle_put_legal_hold,        body_expect_document, "versionId", false},
    {"DescribeReplicaBucket",           {"GET",     ON_BUCKET,  "talus-replica",     false}, AUTHZ_NOTHING,      ACTIONS,                    handle_describe_replica_bucket, NULL, NULL, false},
    {"OfferReplica",                    {"POST",    ON_OBJECT,  "talus-offer",       false}, AUTHZ_BUCKET,       ACTION_REPLICATE_OBJECT,    handle_offer_replica,         begin_offer_replica, NULL, false},
    {"PutReplica",                      {"POST",    ON_OBJECT,  "talus-replica",     false}, AUTHZ_BUCKET,       ACTION_REPLICATE_OBJECT,    handle_put_replica,           begin_put_replica, NULL, false},
    {"PutReplicaPart",                  {"POST",    ON_OBJECT,  "uploadId&talus-part", false}, AUTHZ_UPLOAD,       ACTION_REPLICATE_OBJECT,    handle_put_replica_part,      begin_put_replica_part, "partNumber", false},
    {"CompleteReplica",                 {"POST",    ON_OBJECT,  "uploadId&talus-complete", false}, AUTHZ_UPLOAD,       ACTION_REPLICATE_OBJECT,    handle_complete_replica,      begin_complete_replica, NULL, false},
    {"PutReplicaMarker",                {"POST",    ON_OBJECT,  "talus-marker",      false}, AUTHZ_BUCKET,       ACTION_REPLICATE_DELETE,    handle_put_replica_marker,    NULL, NULL, false},
    {"PutReplicaTags",                  {"POST",    ON_OBJECT,  "talus-tags",        false}, AUTHZ_OBJECT,       ACTION_REPLICATE_TAGS,      handle_put_replica_tags,      body_expect_document, "versionId", false},
    {"CreateMultipartUpload",           {"POST",    ON_OBJECT,  "uploads",           false}, AUTHZ_BUCKET,       ACTION_PUT_OBJECT,          handle_create_upload,         NULL, NULL, false},
    {"UploadPart",                      {"PUT",     ON_OBJECT,  "uploadId",          false}, AUTHZ_UPLOAD,       ACTION_PUT_OBJECT,          handle_upload_part,           begin_upload_part, "partNumber", false},
    {"UploadPartCopy",                  {"PUT",     ON_OBJECT,  "uploadId",          true},  AUTHZ_UPLOAD,       ACTION_PUT_OBJECT,          handle_upload_part_copy,      NULL, "partNumber", false},
    {"CompleteMultipartUpload",         {"POST",    ON_OBJECT,  "uploadId",          false}, AUTHZ_UPLOAD,       ACTION_PUT_OBJECT,          handle_complete_upload,       body_expect_unsummed_document, NULL, true},
    {"AbortMultipartUpload",            {"DELETE",  ON_OBJECT,  "uploadId",          false}, AUTHZ_UPLOAD,       ACTION_ABORT_UPLOAD,        handle_abort_upload,          NULL, NULL, false},
    {"ListParts",                       {"GET",     ON_OBJECT,  "uploadId",          false}, AUTHZ_UPLOAD,       ACTION_LIST_PARTS,          handle_list_parts,            NULL, NULL, false},
    {"GetBucketAbac", {"GET", ON_BUCKET, "abac", false}, AUTHZ_BUCKET, ACTION_GET_ABAC, handle_get_abac, NULL, NULL, false},
    {"GetBucketAccelerateConfiguration", {"GET", ON_BUCKET, "accelerate", false}, AUTHZ_BUCKET, ACTION_GET_ACCELERATE, handle_get_accelerate, NULL, NULL, false},
    {"GetBucketLogging", {"GET", ON_BUCKET, "logging", false}, AUTHZ_BUCKET, ACTION_GET_LOGGING, handle_get_logging, NULL, NULL, false},
    {"GetBucketMetadataConfiguration", {"GET", ON_BUCKET, "metadataConfiguration", false}, AUTHZ_BUCKET, ACTION_GET_METADATA_TABLE, handle_get_metadata_table, NULL, NULL, false},
    {"GetBucketMetadataTableConfiguration", {"GET", ON_BUCKET, "metadataTable", false}, AUTHZ_BUCKET, ACTION_GET_METADATA_TABLE, handle_get_metadata_table, NULL, NULL, false},
    {"GetBucketAnalyticsConfiguration", {"GET", ON_BUCKET, "analytics&id", false}, AUTHZ_BUCKET, ACTION_GET_ANALYTICS, handle_get_configuration, NULL, NULL, false},
    {"ListBucketAnalyticsConfigurations", {"GET", ON_BUCKET, "analytics", false}, AUTHZ_BUCKET, ACTION_GET_ANALYTICS, handle_list_analytics, NULL, NULL, false},
    {"GetBucketIntelligentTieringConfiguration", {"GET", ON_BUCKET, "intelligent-tiering&id", false}, AUTHZ_BUCKET, ACTION_GET_TIERING, handle_get_configuration, NULL, NULL, false},
    {"ListBucketIntelligentTieringConfigurations", {"GET", ON_BUCKET, "intelligent-tiering", false}, AUTHZ_BUCKET, ACTION_GET_TIERING, handle_list_tierings, NULL, NULL, false},
    {"GetBucketInventoryConfiguration", {"GET", ON_BUCKET, "inventory&id", false}, AUTHZ_BUCKET, ACTION_GET_INVENTORY, handle_get_configuration, NULL, NULL, false},
    {"ListBucketInventoryConfigurations", {"GET", ON_BUCKET, "inventory", false}, AUTHZ_BUCKET, ACTION_GET_INVENTORY, handle_list_inventories, NULL, NULL, false},
    {"GetBucketMetricsConfiguration", {"GET", ON_BUCKET, "metrics&id", false}, AUTHZ_BUCKET, ACTION_GET_METRICS, handle_get_configuration, NULL, NULL, false},
    {"ListBucketMetricsConfigurations", {"GET", ON_BUCKET, "metrics", false}, AUTHZ_BUCKET, ACTION_GET_METRICS, handle_list_metrics, NULL, NULL, false},
    {"GetObjectAnnotation", {"GET", ON_OBJECT, "annotation&annotationName", false}, AUTHZ_OBJECT, ACTION_GET_OBJECT, handle_get_annotation, NULL, NULL, false},
    {"ListObjectAnnotations", {"GET", ON_OBJECT, "annotation", false}, AUTHZ_OBJECT, ACTION_GET_OBJECT, handle_list_annotations, NULL, NULL, false},
    {"Preflight",                       {"OPTIONS", ON_BUCKET,  "",                  false}, AUTHZ_NOTHING,      ACTIONS,                    handle_preflight,             NULL, NULL, false},
};
const size_t route_count = G_N_ELEMENTS(routes);

/* Every subresource that S3 has, supported or not, and those of replication to Talus. A read
 * ignores any other parameter, because browsers add parameters to get past caches. */
static const char *const subresources[] = {
    "abac", "accelerate", "acl", "analytics", "annotation", "attributes", "cors", "delete",
    "encryption", "intelligent-tiering", "inventory", "legal-hold", "lifecycle", "list-type",
    "location", "logging", "metadataAnnotationTable", "metadataConfiguration",
    "metadataInventoryTable", "metadataJournalTable", "metadataTable", "metrics", "notification",
    "object-lock", "ownershipControls", "policy", "policyStatus", "publicAccessBlock",
    "renameObject", "replication", "requestPayment", "restore", "retention", "select", "session",
    "tagging", "torrent", "uploadId", "uploads", "versioning", "versions", "website",
    "talus-marker", "talus-offer", "talus-replica", "talus-tags", NULL,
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

static bool is_of_shape(const struct http_request *request, struct route_shape shape,
                        struct route_shape wanted) {
    if (shape.target != wanted.target || shape.copies != wanted.copies ||
        !g_str_equal(shape.method, wanted.method))
        return false;
    struct slice second = slice_of(wanted.subresource);
    struct slice first = slice_split(&second, '&');
    return slice_is(first, shape.subresource) &&
           (!second.ptr || http_query(request, second.ptr).ptr);
}

static bool is_known_parameter(const struct route *route, struct slice name) {
    struct slice second = slice_of(route->shape.subresource);
    struct slice first = slice_split(&second, '&');
    return slice_equal(name, first) || (second.ptr && slice_equal(name, second)) ||
           http_is_custom_parameter(name.ptr) ||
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
    return error_code(err, ERR_METHOD_NOT_ALLOWED);
}

bool route_find(const struct http_request *request, enum target target, const struct route **out,
                struct error *err) {
    struct route_shape shape = {
        .method = request->method.ptr,
        .target = target,
        .copies = http_header(request, "x-amz-copy-source").ptr != NULL,
    };
    /* A CORS preflight carries the path and query of the request that will follow it, so they do
     * not select its route. */
    bool is_preflight = slice_is(request->method, "OPTIONS");
    if (is_preflight)
        shape = (struct route_shape){"OPTIONS", MIN(target, ON_BUCKET), "", false};
    else if (!find_subresource(request, &shape.subresource, err))
        return false;
    for (size_t i = 0; i < route_count; i++) {
        if (is_of_shape(request, shape, routes[i].shape)) {
            *out = &routes[i];
            return is_preflight || check_parameters(request, *out, err);
        }
    }
    return refuse_shape(shape, err);
}
