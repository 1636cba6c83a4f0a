#include "s3api/object/put.h"

#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/object/attributes.h"
#include "s3api/object/encryption_headers.h"
#include "src/object/write/checksum_choice.h"

static bool choose_checksum(struct request *request, struct error *err) {
    struct hasher *hasher = &request->checks.hasher;
    if (!hasher->kind)
        hasher_start(hasher, checksum_default_for_object(&request->cipher));
    return checksum_require_storable(request->objects, hasher->kind, err);
}

bool put_object_open(struct request *request, uint64_t expected_bytes, struct error *err) {
    return request_conditions(request, "", &request->conditions, err) &&
           attributes_read(request, &request->attributes, err) && encryption_choose(request, err) &&
           choose_checksum(request, err) &&
           put_begin(&request->view, &request->bucket, request->name.key, &request->conditions,
                     &request->cipher, expected_bytes, &request->attempt, err);
}

bool put_object_commit(struct request *request, struct error *err) {
    struct put put = {&request->conditions, request->fingerprint, .attributes = request->attributes,
                      .cause = request_cause(request, request->form ? EVENT_POST : EVENT_PUT),
                      .original = request->original};
    if (!attempt_finish(request->attempt, put_publish, &put, err))
        return false;
    request->fingerprint = cipher_hide_md5(&request->cipher, request->fingerprint);
    encryption_reply(request, request->cipher.kind);
    reply_header(request->exchange, "ETag", etag_of(&request->fingerprint).text);
    checksum_reply_header(request->exchange, &request->fingerprint);
    if (request->fingerprint.checksum.kind)
        reply_header(request->exchange, "x-amz-checksum-type", checksum_type_name(false));
    attributes_reply_written(request, put.versioning, &put.manifest);
    return true;
}

bool begin_put_object(struct request *request, struct error *err) {
    return body_expect_upload(request, err) &&
           put_object_open(request, request->payload.size, err) &&
           attempt_require_quota(request->attempt, request->payload.size, err);
}

bool handle_put_object(struct request *request, struct error *err) {
    return put_object_commit(request, err) && reply_status(request, 200);
}
