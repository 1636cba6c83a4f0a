/* tagging.c holds the handlers that get, put and delete the tags of a bucket or of an object. */
#include "s3api/auth/authorize.h"
#include "s3api/auth/target.h"
#include "s3api/core/handlers.h"
#include "s3api/object/tags.h"
#include "s3api/xml/xml_write.h"
#include "src/object/bucket_settings.h"

static bool reply_tags(struct request *request, struct slice list) {
    GString *out = reply_xml(request, "Tagging");
    xml_open(out, "TagSet");
    tags_write(out, list);
    xml_close(out, "TagSet");
    xml_close(out, "Tagging");
    return true;
}

bool handle_get_bucket_tags(struct request *request, struct error *err) {
    struct slice list;
    if (!bucket_read_document(request->view.snapshot, &request->bucket, DOCUMENT_TAGS,
                              request->arena, &list, err))
        return false;
    return list.len ? reply_tags(request, list) : error_code(err, ERR_NO_SUCH_TAGS);
}

bool handle_put_bucket_tags(struct request *request, struct error *err) {
    struct slice list;
    return tags_parse_document(slice_of_string(request->document), BUCKET_TAGS_MAX, request->arena,
                               &list, err) &&
           bucket_put_document(request->objects, &request->bucket, DOCUMENT_TAGS, list, err) &&
           reply_status(request, 204);
}

bool handle_delete_bucket_tags(struct request *request, struct error *err) {
    return bucket_put_document(request->objects, &request->bucket, DOCUMENT_TAGS, NO_SLICE, err) &&
           reply_status(request, 204);
}

bool handle_get_object_tags(struct request *request, struct error *err G_GNUC_UNUSED) {
    const struct manifest *manifest = &request->head.manifest;
    reply_version(request, "x-amz-version-id", request->bucket.record.versioning,
                  manifest->version);
    return reply_tags(request, manifest->attributes.tags);
}

static bool set_tags(struct decision *decision G_GNUC_UNUSED,
                     const struct bucket *bucket G_GNUC_UNUSED, const struct manifest *version,
                     struct attributes *attributes, void *context, struct error *err) {
    struct request *request = context;
    attributes->tags = request->attributes.tags;
    /* The change is authorized again, because the key may have a new version by now, and the new
     * tags were not known at the first check. */
    return authorize(request, target_action(request), request->name.key, &version->attributes, err);
}

static bool amend_tags(struct request *request, enum event_kind kind, struct error *err) {
    struct version_id id;
    if (!object_amend(request->objects, request->name, request_cause(request, kind), set_tags,
                      request, &id, err))
        return false;
    reply_version(request, "x-amz-version-id", request->bucket.record.versioning, id);
    return true;
}

bool handle_put_object_tags(struct request *request, struct error *err) {
    return tags_parse_document(slice_of_string(request->document), OBJECT_TAGS_MAX, request->arena,
                               &request->attributes.tags, err) &&
           amend_tags(request, EVENT_PUT_TAGS, err) && reply_status(request, 200);
}

bool handle_delete_object_tags(struct request *request, struct error *err) {
    return amend_tags(request, EVENT_DELETE_TAGS, err) && reply_status(request, 204);
}
