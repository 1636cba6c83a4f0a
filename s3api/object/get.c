/* get.c holds the handler of GetObject and HeadObject. It evaluates the conditions, selects a range
 * or a part, and sends the bytes, as a stream if they exceed one block. */
#include <inttypes.h>

#include "gc/client_load.h"
#include "s3api/core/handlers.h"
#include "s3api/core/service.h"
#include "s3api/object/attributes.h"
#include "s3api/object/encryption_headers.h"
#include "s3api/object/metadata.h"
#include "s3api/object/range.h"
#include "src/base/log.h"
#include "src/chunk/chunker.h"

enum {
    /* A body is read a block at a time. A single block goes out with its headers in one write. */
    SMALL_BLOCK_BYTES = CHUNK_MAX,
    LARGE_BLOCK_BYTES = 4 * CHUNK_MAX,
};

/* The bytes of the object that the reply sends. */
struct selection {
    struct byte_range range;
    bool is_partial;
    struct fingerprint fingerprint; /* Has a checksum only if that covers exactly the range. */
};

static bool select_part(struct request *request, struct selection *selection, struct error *err) {
    if (request_header(request, "range").ptr)
        return error_explain(err, ERR_INVALID_REQUEST, "Range and partNumber exclude each other.");
    uint16_t position;
    struct part_view part;
    if (!request_part_number(request, &position, err) ||
        !reader_find_part(request->reader, position, &part, err))
        return false;
    *selection = (struct selection){part.range, part.range.len > 0, part.fingerprint};
    if (part.part_count)
        reply_header(request->exchange, "x-amz-mp-parts-count",
                     arena_printf(request->arena, "%zu", part.part_count));
    return true;
}

/* A client that resumes a download must not get the rest of another object. */
static bool if_range_holds(const struct request *request, const struct manifest *manifest) {
    struct slice validator = request_header(request, "if-range");
    uint64_t date_ms;
    if (date_parse_http(validator, &date_ms))
        return date_ms / 1000 == manifest->modified_ms / 1000;
    return !validator.ptr || etag_matches(&manifest->fingerprint, validator);
}

static bool select_bytes(struct request *request, const struct manifest *manifest,
                         struct selection *selection, struct error *err) {
    if (http_query(request->http, "partNumber").ptr)
        return select_part(request, selection, err);
    *selection =
        (struct selection){{0, manifest->size}, false, reader_fingerprint(request->reader)};
    if (!if_range_holds(request, manifest))
        return true;
    enum range_answer answer =
        range_resolve(request_header(request, "range"), manifest->size, &selection->range);
    if (answer == RANGE_OUTSIDE)
        return error_explain(err, ERR_INVALID_RANGE, "The object has only %" PRIu64 " bytes.",
                             manifest->size);
    selection->is_partial = answer == RANGE_PART;
    if (selection->range.len != manifest->size)
        selection->fingerprint.checksum.kind = CHECKSUM_NONE;
    return true;
}

static void reply_selection(struct request *request, const struct manifest *manifest,
                            const struct selection *selection) {
    struct exchange *exchange = request->exchange;
    struct byte_range range = selection->range;
    reply_status(request, selection->is_partial ? 206 : 200);
    reply_header(exchange, "Accept-Ranges", "bytes");
    if (selection->is_partial)
        reply_header(exchange, "Content-Range",
                     arena_printf(request->arena, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64,
                                  range.start, range.start + range.len - 1, manifest->size));
    if (!slice_is_any_case(request_header(request, "x-amz-checksum-mode"), "ENABLED") ||
        !selection->fingerprint.checksum.kind)
        return;
    checksum_reply_header(exchange, &selection->fingerprint);
    reply_header(exchange, "x-amz-checksum-type",
                 checksum_type_name(manifest->fingerprint.checksum_parts));
}

static bool stream_body(struct exchange *exchange, char *out, size_t room, size_t *len) {
    struct request *request = exchange->state;
    client_load_count_step(request->objects->cluster);
    *len = request->unsent.len;
    g_assert(*len <= room);
    if (*len)
        memcpy(out, request->unsent.ptr, *len);
    request->unsent = NO_SLICE;
    struct error err;
    if (reader_fill(request->reader, out, room, len, &err)) {
        pin_advance(&request->view.pin, reader_remaining(request->reader));
        request_metrics_count_bytes(request->service->request_metrics, 0, *len);
        return true;
    }
    log_request_error(exchange->id, "GET %s is cut short: %s", request->http->raw_path.ptr,
                      err.cause);
    exchange->reply.status = error_status(&err);
    return false;
}

static bool reply_stream(struct request *request, uint64_t size) {
    request->exchange->reply.stream = stream_body;
    request->exchange->reply.stream_bytes = size;
    return true;
}

static size_t lease_block(struct request *request, uint64_t size) {
    struct s3_service *service = request->exchange->service;
    bool is_large = size > SMALL_BLOCK_BYTES &&
                    budget_lease_spare(&service->replies, LARGE_BLOCK_BYTES, &request->lease);
    return is_large ? LARGE_BLOCK_BYTES : SMALL_BLOCK_BYTES;
}

static bool reply_body(struct request *request, struct byte_range range, struct error *err) {
    struct http_reply *reply = &request->exchange->reply;
    if (slice_is(request->http->method, "HEAD"))
        return reply_stream(request, range.len);
    reader_seek(request->reader, range);
    reply->block_bytes = lease_block(request, range.len);
    if (range.len <= reply->block_bytes) {
        size_t filled = 0;
        g_string_set_size(reply->body, range.len);
        return reader_fill(request->reader, reply->body->str, range.len, &filled, err);
    }
    head_narrow_view(&request->view, &request->head, range.start, range.len, request->arena);
    /* The first piece is read before the status is sent, so that a failure still gets an error
     * reply. Later, a damaged chunk can only cut the connection. */
    struct piece first;
    if (!reader_next(request->reader, true, &first, err))
        return false;
    request->unsent = first.bytes;
    return reply_stream(request, range.len);
}

bool handle_get_object(struct request *request, struct error *err) {
    struct conditions conditions;
    if (!request_conditions(request, "", &conditions, err) ||
        !encryption_unlock_object(request, err))
        return false;
    const struct manifest *manifest = &request->head.manifest;
    enum condition_result condition_result = conditions_evaluate(&conditions, manifest);
    if (condition_result == CONDITIONS_FAIL)
        return error_code(err, ERR_PRECONDITION);
    bool not_modified = condition_result == CONDITIONS_NOT_MODIFIED;
    reply_header(request->exchange, "ETag", etag_of(&manifest->fingerprint).text);
    reply_header(request->exchange, "Last-Modified", date_http(manifest->modified_ms).text);
    if (!metadata_reply(request, manifest->attributes.headers, not_modified, err))
        return false;
    attributes_reply_read(request);
    encryption_reply(request, request->cipher.kind);
    if (not_modified)
        return reply_status(request, 304) && reply_stream(request, manifest->size);
    request->reader = reader_new(&request->view, &request->head, &request->cipher);
    struct selection selection;
    if (!select_bytes(request, manifest, &selection, err))
        return false;
    reply_selection(request, manifest, &selection);
    return reply_body(request, selection.range, err);
}
