/* h2_stream.c is the thread of one HTTP/2 stream. It passes the request to the front end, and sends
 * the reply. */
#include <inttypes.h>

#include "src/base/clock.h"
#include "src/base/date.h"
#include "src/http/h2/h2_internal.h"

#define LOCK_CONNECTION(stream) \
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(stream)->connection->lock)

static gint64 deadline_of(const struct h2_stream *stream) {
    return clock_deadline_us(stream->connection->service->limits.timeout_ms);
}

/* Waits for the next piece of the body, which is empty at the end. Returns false if the client is
 * gone or too slow. */
static bool take_input(struct h2_stream *stream, gint64 deadline_us, GString *piece) {
    LOCK_CONNECTION(stream);
    while (!stream->input->len && !stream->has_input_ended && !stream->is_closed)
        if (!g_cond_wait_until(&stream->changed, &stream->connection->lock, deadline_us))
            return false;
    if (stream->is_closed)
        return false;
    slice_append(g_string_truncate(piece, 0), slice_of_string(stream->input));
    g_string_truncate(stream->input, 0);
    if (!stream->has_input_ended) {
        nghttp2_session_consume_stream(stream->connection->session, stream->id, piece->len);
        h2_flush(stream->connection);
    }
    return true;
}

static bool begin(struct h2_stream *stream, struct error *err) {
    struct http_request *request = &stream->exchange->request;
    const struct h2_service *service = stream->connection->service;
    if (!http_finish_headers(request, err) ||
        !trusted_proxies_find_client(&service->limits.proxies, stream->exchange, err) ||
        !http_parse_target(request, stream->target, err))
        return false;
    if (!request->declares_length)
        request->body_bytes = LENGTH_UNKNOWN;
    return service->front_end.begin(stream->exchange, err);
}

/* Runs the front end, which sets the reply. Returns false, with no reply set, if the client is gone
 * or too slow. */
static bool handle(struct h2_stream *stream) {
    const struct front_end *front_end = &stream->connection->service->front_end;
    struct error err;
    bool ok = begin(stream, &err);
    gint64 deadline_us = deadline_of(stream);
    g_autoptr(GString) piece = g_string_new(NULL);
    for (size_t discarded_bytes = 0; discarded_bytes <= REFUSED_BODY_MAX;) {
        if (!take_input(stream, deadline_us, piece))
            return false;
        if (!piece->len)
            break;
        ok = ok && front_end->receive(stream->exchange, slice_of_string(piece), &err);
        discarded_bytes += ok ? 0 : piece->len;
    }
    if (!ok || !front_end->finish(stream->exchange, &err))
        exchange_refuse(stream->exchange, front_end, &err);
    return true;
}

static ssize_t on_read_output(nghttp2_session *session G_GNUC_UNUSED, int32_t id G_GNUC_UNUSED,
                              uint8_t *out, size_t room, uint32_t *flags,
                              nghttp2_data_source *source, void *context G_GNUC_UNUSED) {
    struct h2_stream *stream = source->ptr;
    struct slice piece = slice_head(stream->output, room);
    if (!piece.len && !stream->is_output_last)
        return NGHTTP2_ERR_DEFERRED;
    if (piece.len)
        memcpy(out, piece.ptr, piece.len);
    stream->output = slice_skip(stream->output, piece.len);
    if (!stream->output.len && stream->is_output_last)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    g_cond_signal(&stream->changed);
    return (ssize_t)piece.len;
}

static nghttp2_nv pair_of(struct slice name, struct slice value) {
    return (nghttp2_nv){(uint8_t *)name.ptr, (uint8_t *)value.ptr, name.len, value.len,
                        NGHTTP2_NV_FLAG_NONE};
}

static bool has_body(const struct exchange *exchange) {
    return !slice_is(exchange->request.method, "HEAD");
}

/* Only queues the headers. They go out with the first piece of the body. */
static bool submit_headers(struct h2_stream *stream) {
    struct exchange *exchange = stream->exchange;
    struct arena *arena = &exchange->request.arena;
    const struct http_reply *reply = &exchange->reply;
    uint64_t body_bytes = reply->stream ? reply->stream_bytes : reply->body->len;
    reply_header(exchange, "server", "Talus");
    reply_header(exchange, "date", date_http(clock_wall_ms()).text);
    if (body_bytes != LENGTH_UNKNOWN)
        reply_header(exchange, "content-length", arena_printf(arena, "%" PRIu64, body_bytes));
    nghttp2_nv *pairs = arena_new(arena, nghttp2_nv, 1 + reply->headers->len);
    pairs[0] = pair_of(SLICE(":status"), slice_of(arena_printf(arena, "%u", reply->status)));
    for (size_t i = 0; i < reply->headers->len; i++)
        pairs[1 + i] =
            pair_of(field_at(reply->headers, i)->name, field_at(reply->headers, i)->value);
    nghttp2_data_provider provider = {{.ptr = stream}, on_read_output};
    LOCK_CONNECTION(stream);
    return !stream->is_closed &&
           nghttp2_submit_response(stream->connection->session, stream->id, pairs,
                                   1 + reply->headers->len, &provider) == 0;
}

static bool send_piece(struct h2_stream *stream, struct slice piece, bool is_last) {
    LOCK_CONNECTION(stream);
    if (stream->is_closed)
        return false;
    stream->output = piece;
    stream->is_output_last = is_last;
    nghttp2_session_resume_data(stream->connection->session, stream->id);
    h2_flush(stream->connection);
    while (stream->output.len && !stream->is_closed &&
           g_cond_wait_until(&stream->changed, &stream->connection->lock, deadline_of(stream)))
        continue;
    bool is_sent = !stream->output.len;
    stream->output = NO_SLICE;
    stream->is_output_last &= is_sent;
    return is_sent;
}

static bool send_body(struct h2_stream *stream) {
    const struct http_reply *reply = &stream->exchange->reply;
    if (!reply->stream || !has_body(stream->exchange))
        return send_piece(
            stream, has_body(stream->exchange) ? slice_of_string(reply->body) : NO_SLICE, true);
    g_autofree char *block = g_malloc(reply->block_bytes);
    for (uint64_t left = reply->stream_bytes; left;) {
        size_t len = 0;
        if (!reply->stream(stream->exchange, block, MIN(reply->block_bytes, left), &len))
            return false;
        left = len ? left - len : 0;
        if (!send_piece(stream, slice_at(block, len), left == 0))
            return false;
    }
    return true;
}

void h2_stream_run(void *data) {
    struct h2_stream *stream = data;
    struct h2_connection *connection = stream->connection;
    bool is_answered = handle(stream) && submit_headers(stream) && send_body(stream);
    if (connection->service->front_end.end)
        connection->service->front_end.end(stream->exchange);
    LOCK_CONNECTION(stream);
    if (!stream->is_closed && (!is_answered || !stream->has_input_ended)) {
        nghttp2_submit_rst_stream(connection->session, NGHTTP2_FLAG_NONE, stream->id,
                                  is_answered ? NGHTTP2_NO_ERROR : NGHTTP2_CANCEL);
        h2_flush(connection);
    }
    stream->is_running = false;
    h2_stream_free_if_done(stream);
}
