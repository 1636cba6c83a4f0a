#include "s3api/auth/minio_context.h"

#include "s3api/auth/request_context.h"
#include "s3api/core/handlers.h"
#include "s3api/core/routes.h"
#include "src/iam/access/policy.h"

static bool has_minio_conditions(const struct policy *policy) {
    return policy && policy->dialect != DIALECT_AWS && policy->context_keys;
}

static bool has_any(const struct identity *identity) {
    for (size_t i = 0; i < identity->count; i++)
        if (has_minio_conditions(identity->policies[i]))
            return true;
    for (size_t i = 0; i < identity->session_count; i++)
        if (has_minio_conditions(identity->session_policies[i]))
            return true;
    return has_minio_conditions(identity->key_policy) || has_minio_conditions(identity->boundary);
}

bool minio_context_is_needed(const struct identity *identity) {
    return has_any(identity) || (identity->holder && has_any(&identity->holder->identity));
}

/* For a copy's source and for GetObjectAttributes, MinIO decides before it reads the object. */
static bool sees_stored_tags(const struct route *route) {
    return route->handle == handle_get_object || route->handle == handle_get_object_tags ||
           route->handle == handle_delete_object_tags;
}

/* The versions in the body of a DeleteObjects do not count. */
static struct slice named_version(const struct request *request) {
    struct slice version = http_query(request->http, "versionId");
    if (version.len)
        return version;
    version = http_header(request->http, "x-amz-copy-source");
    slice_split(&version, '?');
    return slice_take_prefix(&version, "versionId=") ? version : NO_SLICE;
}

void minio_context_add(const struct request *request, const struct bucket *bucket,
                       const struct attributes *stored, struct arena *arena,
                       struct request_context *out) {
    const struct caller *caller = &request->caller;
    struct slice *values = out->values;
    context_add_caller(request, bucket, arena, out);
    if (caller->is_v2 || caller->signing != SIGNED_IN_QUERY)
        values[CONTEXT_SIGNATURE_AGE] = NO_SLICE;
    /* The fields of a form have become headers by now, but MinIO's conditions see none of them. */
    if (caller->signing == SIGNED_IN_FORM) {
        values[CONTEXT_CREATES_OBJECT] = SLICE("true");
        return;
    }
    /* With no upload given, a part is judged by its own headers. */
    context_add_operation(request, NULL, arena, out);
    values[CONTEXT_VERSION_ID] = named_version(request);
    values[CONTEXT_LEGAL_HOLD] = request_header(request, "x-amz-object-lock-legal-hold");
    if (stored && sees_stored_tags(request->route))
        values[CONTEXT_EXISTING_TAG] = stored->tags;
}
