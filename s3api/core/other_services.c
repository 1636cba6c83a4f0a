#include "s3api/core/other_services.h"

struct known_feature {
    const char *match;
    const char *name;
};

/* AWS services, by their names in the credential scope of a signature. */
static const struct known_feature services[] = {
    {"glacier", "Glacier"},
    {"iam", "IAM at any other path than /"},
    {"kms", "KMS"},
    {"s3-object-lambda", "S3 Object Lambda"},
    {"s3-outposts", "S3 on Outposts"},
    {"s3express", "directory buckets"},
    {"s3tables", "S3 Tables"},
    {"s3vectors", "S3 Vectors"},
    {"sns", "SNS"},
    {"sqs", "SQS"},
    {"sts", "STS at any other path than /"},
};

/* MinIO's endpoints, by the path that follows /minio/. */
static const struct known_feature minio_paths[] = {
    {"admin/", "MinIO's admin API. Use talus admin"},
    {"health/", "this health check. Send an unsigned GET for live, ready or cluster"},
    {"metrics/", "MinIO's metrics. Ask the admin listener for /metrics"},
    {"prometheus/", "MinIO's metrics. Ask the admin listener for /metrics"},
    {"v2/metrics/", "MinIO's metrics. Ask the admin listener for /metrics"},
    {"kms/", "MinIO's KMS API"},
};

/* MinIO's query parameters. A read ignores unknown parameters, so without this table it would
 * answer these with a listing or with the object. */
static const struct known_feature minio_parameters[] = {
    {"events", "MinIO's stream of events. Send the bucket's events to a channel"},
    {"lambdaArn", "MinIO's object lambdas"},
    {"minio-inventory", "MinIO's inventory"},
    {"replication-check", "MinIO's replication"},
    {"replication-metrics", "MinIO's replication"},
    {"replication-reset", "MinIO's replication"},
    {"replication-reset-status", "MinIO's replication"},
};

struct slice other_services_signed_for(const struct http_request *http) {
    struct slice header = http_header(http, "authorization");
    const char *in_header = header.ptr ? strstr(header.ptr, "Credential=") : NULL;
    struct slice scope = in_header ? slice_of(in_header) : http_query(http, "X-Amz-Credential");
    /* The key, the day and the region come first. */
    for (int i = 0; i < 3; i++)
        slice_split(&scope, '/');
    return slice_split(&scope, '/');
}

/* S3 Control signs with the same service name as S3, so it is recognised by its path and a
 * header. */
static bool is_for_s3_control(const struct request *request) {
    return slice_starts_with(request->http->path, SLICE("/v20180820/")) &&
           http_header(request->http, "x-amz-account-id").ptr;
}

/* Whether this is a call in AWS's query protocol, which S3 never uses. */
static bool has_action(const struct http_request *http) {
    return slice_is(http->method, "POST") &&
           (http_query(http, "Action").ptr ||
            slice_starts_with(http_header(http, "content-type"),
                              SLICE("application/x-www-form-urlencoded")));
}

/* Returns the name of the service, or NULL if the request is for S3 or for an unknown service. */
static const char *other_service(const struct request *request) {
    struct slice service = other_services_signed_for(request->http);
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++)
        if (slice_is(service, services[i].match))
            return services[i].name;
    if (is_for_s3_control(request))
        return "S3 Control";
    return has_action(request->http) && !request->name.bucket.len ? "this service" : NULL;
}

bool other_services_is_identity_call(const struct http_request *http) {
    /* Every request passes here, and few but these calls have this path. */
    if (http->path.len != 1)
        return false;
    struct slice service = other_services_signed_for(http);
    if (service.len)
        return slice_is(service, "iam") || slice_is(service, "sts");
    /* A call with a web token has no signature to name its service. */
    return !http_header(http, "authorization").ptr &&
           (has_action(http) || slice_is(http_query(http, "Action"), "AssumeRoleWithWebIdentity"));
}

static const char *minio_feature(const struct request *request) {
    for (size_t i = 0; i < G_N_ELEMENTS(minio_parameters); i++)
        if (http_query(request->http, minio_parameters[i].match).ptr)
            return minio_parameters[i].name;
    struct slice agent = http_header(request->http, "user-agent");
    bool is_admin_client = agent.ptr && strstr(agent.ptr, "madmin-go/");
    if (!slice_is(request->name.bucket, "minio") || (request->bucket.name.ptr && !is_admin_client))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(minio_paths); i++)
        if (slice_starts_with(request->name.key, slice_of(minio_paths[i].match)))
            return minio_paths[i].name;
    return NULL;
}

bool other_services_refuse(const struct request *request, struct error *err) {
    /* On this error alone, Terraform falls back to S3's own operations on a bucket's tags. */
    if (is_for_s3_control(request) &&
        slice_starts_with(request->http->path, SLICE("/v20180820/tags/")))
        return error_explain(err, ERR_METHOD_NOT_ALLOWED,
                             "Talus does not support S3 Control. Use GetBucketTagging and "
                             "PutBucketTagging.");
    const char *lacking = other_service(request);
    if (!lacking)
        lacking = minio_feature(request);
    return !lacking ||
           error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support %s.", lacking);
}

bool other_services_wrap_errors(const struct request *request) {
    struct slice service = other_services_signed_for(request->http);
    bool speaks_s3 = slice_is(service, "s3express") || slice_is(service, "s3-object-lambda") ||
                     slice_is(service, "s3-outposts");
    return is_for_s3_control(request) || (other_service(request) && !speaks_s3);
}

bool other_services_is_health_check(const struct http_request *http) {
    static const char *const paths[] = {"/minio/health/live", "/minio/health/ready",
                                        "/minio/health/cluster", "/minio/health/cluster/read",
                                        NULL};
    return slice_starts_with(http->path, SLICE("/minio/health/")) && http_is_read(http) &&
           g_strv_contains(paths, http->raw_path.ptr) && !http_header(http, "authorization").ptr &&
           !http_query(http, "X-Amz-Signature").ptr && !http_query(http, "Signature").ptr;
}
