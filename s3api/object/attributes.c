#include "s3api/object/attributes.h"

#include "s3api/auth/acl.h"
#include "s3api/auth/authorize.h"
#include "s3api/bucket/lifecycle.h"
#include "s3api/object/labels.h"
#include "s3api/object/metadata.h"
#include "s3api/object/object_lock.h"
#include "s3api/object/tags.h"
#include "src/replication/queue/survey.h"

static bool require_if(struct request *request, bool is_needed, enum action action,
                       struct error *err) {
    return !is_needed || authorize(request, action, request->name.key, NULL, err);
}

bool attributes_read(struct request *request, struct attributes *out, struct error *err) {
    return metadata_read(request, &out->headers, err) && labels_read(request, &out->headers, err) &&
           tags_parse_header(request_header(request, "x-amz-tagging"), request->arena, &out->tags,
                             err) &&
           acl_read_for_object(request, out, err) &&
           object_lock_read_headers(request, &out->lock, err) &&
           require_if(request, out->tags.len, ACTION_PUT_OBJECT_TAGS, err) &&
           require_if(request, out->lock.mode, ACTION_PUT_RETENTION, err) &&
           require_if(request, out->lock.hold, ACTION_PUT_LEGAL_HOLD, err);
}

void attributes_reply_written(struct request *request, enum versioning versioning,
                              const struct manifest *manifest) {
    if (versioning == VERSIONING_ENABLED)
        reply_version(request, "x-amz-version-id", versioning, manifest->version);
    lifecycle_reply_expiry(request, manifest);
}

static bool may_see(struct request *request, enum action action) {
    struct error ignored;
    return authorize(request, action_on_version(action, request->name.version != NULL),
                     request->name.key, &request->head.manifest.attributes, &ignored);
}

/* The object is served even if its status cannot be read. */
static void reply_replication_status(struct request *request) {
    const char *status;
    if (survey_version(request->view.snapshot, &request->bucket, request->name.key,
                       &request->head.manifest, &status, &(struct error){0}) &&
        status)
        reply_header(request->exchange, "x-amz-replication-status", status);
}

void attributes_reply_read(struct request *request) {
    const struct manifest *manifest = &request->head.manifest;
    const struct attributes *attributes = &manifest->attributes;
    reply_version(request, "x-amz-version-id", request->bucket.record.versioning,
                  manifest->version);
    labels_reply(request, attributes);
    reply_replication_status(request);
    if (acl_is_marked_public(request, attributes))
        reply_header(request->exchange, "x-talus-public", "true");
    if (attributes->tags.len && may_see(request, ACTION_GET_OBJECT_TAGS))
        reply_header(request->exchange, "x-amz-tagging-count",
                     arena_printf(request->arena, "%zu", tags_count(attributes->tags)));
    if (attributes->lock.mode && may_see(request, ACTION_GET_RETENTION))
        object_lock_reply_retention(request, &attributes->lock);
    if (attributes->lock.hold && may_see(request, ACTION_GET_LEGAL_HOLD))
        object_lock_reply_hold(request, &attributes->lock);
    if (request->head.is_current)
        lifecycle_reply_expiry(request, manifest);
}
