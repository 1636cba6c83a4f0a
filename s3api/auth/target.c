#include "s3api/auth/target.h"

#include "s3api/auth/authorize.h"
#include "s3api/auth/authorize_service.h"
#include "s3api/core/routes.h"
#include "src/base/text.h"

bool target_find_bucket(struct request *request, struct error *err) {
    struct object_name *name = &request->name;
    if (!read_view_open(&request->view, request->objects, err))
        return false;
    request->bucket = (struct bucket){0};
    if (!name->bucket.len)
        return true;
    if (!bucket_find(request->view.snapshot, name->bucket, request->arena, &request->bucket, err))
        return err->code == ERR_NO_SUCH_BUCKET;
    name->generation = request->bucket.record.generation;
    return true;
}

enum action target_action(const struct request *request) {
    return action_on_version(request->route->action, request->name.version != NULL);
}

/* With response-* parameters, anybody could otherwise have a public object served as a web page. */
static bool refuse_anonymous_overrides(const struct request *request, struct error *err) {
    const GArray *query = request->http->query;
    for (size_t i = 0; i < query->len && !request->caller.user.ptr; i++)
        if (slice_starts_with(field_at(query, i)->name, SLICE("response-")))
            return error_explain(err, ERR_INVALID_REQUEST, "Only a signed request can have %s.",
                                 field_at(query, i)->name.ptr);
    return true;
}

static bool admit_to_object(struct request *request, struct error *err) {
    const struct object_name *name = &request->name;
    struct head *head = &request->head;
    if (!head_find_version(request->view.snapshot, &request->bucket, name->key, name->version,
                           request->arena, head, err) ||
        !authorize_version(request, target_action(request), head, err) ||
        !refuse_anonymous_overrides(request, err))
        return false;
    if (head_is_marker(head)) {
        reply_keep_header(request, "x-amz-delete-marker", SLICE("true"));
        reply_keep_header(request, "x-amz-version-id",
                          slice_of(version_id_text(head->manifest.version).text));
    }
    if (head_is_marker(head) && name->version) {
        reply_keep_header(request, "Allow", SLICE("DELETE"));
        reply_keep_header(request, "Last-Modified",
                          slice_of(date_http(head->manifest.modified_ms).text));
    }
    return head_require_object(head, name->version, err);
}

static bool admit_to_upload(struct request *request, struct error *err) {
    struct upload *upload = &request->upload;
    struct upload_id id = {0};
    bool is_id = hex_decode(http_query(request->http, "uploadId"), id.bytes, sizeof id.bytes);
    bool is_open = upload_find(request->view.snapshot, &request->bucket, request->name.key, id,
                               request->arena, upload, err);
    if (!is_open && err->code != ERR_NO_SUCH_UPLOAD)
        return false;
    if (!authorize_upload(request, request->route->action, is_open ? &upload->record : NULL, err))
        return false;
    /* A CompleteMultipartUpload may be the retry of a request that has already closed the
     * upload. */
    bool may_be_closed = slice_is(request->http->method, "POST");
    return (is_id && (is_open || may_be_closed)) || error_code(err, ERR_NO_SUCH_UPLOAD);
}

/* A conditional write needs the right to read, because a caller who may only write could otherwise
 * use If-Match to test guesses at the content. */
static bool admit_conditions(struct request *request, struct error *err) {
    struct conditions conditions;
    struct head current;
    if (request->route->action != ACTION_PUT_OBJECT)
        return true;
    if (!request_conditions(request, "", &conditions, err))
        return false;
    return !conditions_test_metadata(&conditions) ||
           (head_find(request->view.snapshot, &request->bucket, request->name.key, request->arena,
                      &current, err) &&
            authorize_comparison(request, &request->name, &current, err));
}

/* SigV2 does not sign a listing's prefix or marker parameters, so a URL presigned for one folder
 * cannot be told from a URL for the whole bucket. */
static bool refuse_v2_presigned_listing(const struct request *request, struct error *err) {
    enum action action = request->route->action;
    bool is_listing = slice_is(request->http->method, "GET") &&
                      (action == ACTION_LIST_ALL_BUCKETS || action == ACTION_LIST_BUCKET ||
                       action == ACTION_LIST_VERSIONS || action == ACTION_LIST_UPLOADS);
    return !is_listing || !request->caller.is_v2 || request->caller.signing != SIGNED_IN_QUERY ||
           error_explain(err, ERR_ACCESS_DENIED,
                         "Signature Version 2 does not cover a listing's prefix. Please presign "
                         "with AWS4-HMAC-SHA256 (in boto3, signature_version='s3v4').");
}

bool target_admit(struct request *request, struct error *err) {
    enum authz_level authz = request->route->authz;
    struct object_name *name = &request->name;
    if (authz == AUTHZ_NOTHING)
        return true;
    if (!refuse_v2_presigned_listing(request, err))
        return false;
    /* This is CreateBucket of an existing bucket. Its handler authorizes it, and tells even a user
     * who may not create buckets that the bucket exists. */
    if (authz == AUTHZ_SERVICE && request->bucket.name.ptr && request->caller.user.ptr)
        return true;
    if (request->route->action == ACTION_LIST_ALL_BUCKETS)
        return authorize_some_listing(request, err);
    if (authz == AUTHZ_SERVICE)
        return authorize_service(request, request->route->action, err);
    if (!request->bucket.name.ptr)
        return error_code(err, ERR_NO_SUCH_BUCKET);
    if (!check_key(name->key, err) ||
        (name->key.len && !read_version_id(http_query(request->http, "versionId"),
                                           &request->version, &name->version, err)) ||
        !authorizer_open(request, err))
        return false;
    if (authz == AUTHZ_OBJECT)
        return admit_to_object(request, err);
    if (authz == AUTHZ_UPLOAD)
        return admit_to_upload(request, err) && admit_conditions(request, err);
    /* DeleteObjects gets a first check here. A form gets none, because its signature is in the body
     * too. */
    if (authz == AUTHZ_KEYS_IN_BODY)
        return request->route->action != ACTION_DELETE_OBJECT ||
               authorize_some_deletion(request, err);
    return authorize(request, target_action(request), name->key, NULL, err) &&
           admit_conditions(request, err);
}
