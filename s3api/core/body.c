#include "s3api/core/body.h"

#include "s3api/replication/replica_body.h"

enum {
    /* A document takes memory for its text, for a copy of the text while it grows, and for its
     * parsed tree. */
    DOCUMENT_MEMORY_PER_BYTE = 3
};
G_STATIC_ASSERT(LENGTH_UNKNOWN == SIZE_UNKNOWN);

bool body_expect_upload(struct request *request, struct error *err) {
    const struct payload *payload = &request->payload;
    if (!request->http->declares_length && request->http->body_bytes == 0)
        return error_code(err, ERR_LENGTH_REQUIRED);
    if (payload->size != LENGTH_UNKNOWN && payload->size > ATTEMPT_BYTES_MAX)
        return error_code(err, ERR_TOO_LARGE);
    return body_checks_read_md5(&request->checks, request->http, err) &&
           body_checks_read_checksum(&request->checks, request->http, payload, err);
}

static bool refuse_long_document(struct error *err) {
    return error_explain(err, ERR_BODY_TOO_LONG, "An XML body has at most %zu MiB.",
                         DOCUMENT_BYTES_MAX / MIB);
}

bool body_expect_unsummed_document(struct request *request, struct error *err) {
    uint64_t size = request->payload.size == LENGTH_UNKNOWN ? 0 : request->payload.size;
    if (size > DOCUMENT_BYTES_MAX)
        return refuse_long_document(err);
    request->spool = spool_new(request->objects->budget);
    return body_checks_read_md5(&request->checks, request->http, err);
}

bool body_expect_document(struct request *request, struct error *err) {
    return body_checks_read_checksum(&request->checks, request->http, &request->payload, err) &&
           body_expect_unsummed_document(request, err);
}

/* Only a signature in the headers counts, because other people use the presigned URLs and forms
 * that root has signed. */
static bool is_from_root(const struct request *request) {
    return slice_is(request->caller.user, ROOT_USER) && request->caller.signing == SIGNED_IN_HEADER;
}

static bool store_data(struct request *request, struct slice data, struct error *err) {
    if (request->replica_body)
        return replica_body_receive(request, data, err);
    body_checks_update(&request->checks, data);
    if (request->attempt) {
        if (request->payload.received_bytes > ATTEMPT_BYTES_MAX)
            return error_code(err, ERR_TOO_LARGE);
        if (request->payload.received_bytes == data.len && is_from_root(request))
            attempt_allow_reuse(request->attempt);
        return attempt_receive(request->attempt, data, err);
    }
    if (request->payload.received_bytes > DOCUMENT_BYTES_MAX)
        return refuse_long_document(err);
    size_t size_max = MIN(request->payload.size, DOCUMENT_BYTES_MAX);
    return !request->spool || spool_append(request->spool, data, size_max, err);
}

bool body_receive(struct request *request, struct slice bytes, struct error *err) {
    if (request->attempt && !request->replica_body && request->payload.received_bytes == 0 &&
        !request->payload.is_hashed_by_caller) {
        struct hasher *signed_hasher = payload_take_hasher(&request->payload);
        if (signed_hasher)
            attempt_add_digest(request->attempt, signed_hasher);
    }
    while (bytes.len) {
        struct slice data;
        if (!payload_decode(&request->payload, &bytes, &data, err) ||
            (data.len && !store_data(request, data, err)))
            return false;
    }
    return true;
}

static bool end_attempt(struct request *request, struct error *err) {
    return !request->attempt ||
           attempt_end_receiving(request->attempt, &request->fingerprint.md5, err);
}

static bool check_digests(struct request *request, const struct payload *payload,
                          struct error *err) {
    struct fingerprint *fingerprint = &request->fingerprint;
    if (!body_checks_end(&request->checks, payload, &fingerprint->checksum, err))
        return false;
    if (request->spool) {
        size_t memory = DOCUMENT_MEMORY_PER_BYTE * spool_size(request->spool);
        if (!spool_take_string(request->spool, memory, &request->document, &request->lease, err))
            return false;
        struct hasher md5;
        hasher_start(&md5, CHECKSUM_MD5);
        hasher_update(&md5, slice_of_string(request->document));
        fingerprint->md5 = hasher_finish(&md5);
    }
    return body_checks_require_md5(&request->checks, &fingerprint->md5, err);
}

bool body_check(struct request *request, const struct payload *payload, struct error *err) {
    return end_attempt(request, err) && check_digests(request, payload, err);
}

/* The attempt ends first, since it completes the signed hash. */
bool body_end(struct request *request, struct error *err) {
    if (request->replica_body && !replica_body_end(request, err))
        return false;
    return end_attempt(request, err) && payload_end(&request->payload, err) &&
           check_digests(request, &request->payload, err);
}

bool body_parse(struct request *request, const char *root, const struct xml_node **out,
                struct error *err) {
    return xml_parse(slice_of_string(request->document), root, request->arena, out, err);
}
