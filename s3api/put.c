#include "s3api/body.h"
#include "s3api/handlers.h"
#include "s3api/metadata.h"

bool begin_put_object(struct request *request, struct error *err) {
    return body_expect_upload(request, err) &&
           request_conditions(request, "", &request->conditions, err) &&
           metadata_read(request, &request->stored_headers, err) &&
           put_begin(request->objects, request->name, &request->conditions, request->payload.size,
                     request->arena, &request->attempt, err);
}

bool handle_put_object(struct request *request, struct error *err) {
    struct put put = {
        .conditions = &request->conditions,
        .manifest = {.fingerprint = request->fingerprint, .headers = request->stored_headers},
    };
    if (!attempt_finish(request->attempt, put_publish, &put, err))
        return false;
    reply_header(request->exchange, "ETag", etag_of(&request->fingerprint).text);
    checksum_reply_header(request->exchange, &request->fingerprint);
    if (request->fingerprint.checksum.kind)
        reply_header(request->exchange, "x-amz-checksum-type", checksum_type_name(false));
    return reply_status(request, 200);
}
