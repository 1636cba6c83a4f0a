#include <poll.h>
#include <sys/eventfd.h>

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/thread/thread_pool.h"
#include "src/http/h2/h2_internal.h"

enum {
    STREAMS_MAX = 256,
    QUEUED_FRAMES_MAX = 4096,
    HEADER_BYTES_MAX = 24 * KIB,
    CONNECTION_WINDOW_BYTES = 1 * MIB,
    BLOCK_BYTES = 32 * KIB,
    POLL_MS = 200,
};

void h2_stream_free_if_done(struct h2_stream *stream) {
    struct h2_connection *connection = stream->connection;
    if (stream->is_running || !stream->is_closed)
        return;
    g_queue_unlink(&connection->streams, &stream->link);
    connection->service->streams--;
    connection->active_at_ms = clock_monotonic_ms();
    g_cond_signal(&connection->emptied);
    exchange_free(stream->exchange);
    g_string_free(stream->input, TRUE);
    g_cond_clear(&stream->changed);
    g_free(stream);
}

static void close_stream(void *data, void *unused G_GNUC_UNUSED) {
    struct h2_stream *stream = data;
    stream->is_closed = true;
    g_cond_signal(&stream->changed);
    h2_stream_free_if_done(stream);
}

static bool opens_request(const nghttp2_frame *frame) {
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

/* Opens a stream, or refuses it if there are too many. A stream that its client has reset still
 * counts until its handler ends. */
static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *context) {
    struct h2_connection *connection = context;
    struct h2_service *service = connection->service;
    if (!opens_request(frame))
        return 0;
    if (connection->is_going_away || connection->streams.length >= 2 * STREAMS_MAX ||
        service->streams >= service->limits.connections_max)
        return nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, frame->hd.stream_id,
                                         NGHTTP2_REFUSED_STREAM);
    service->streams++;
    struct h2_stream *stream = g_new0(struct h2_stream, 1);
    stream->connection = connection;
    stream->link.data = stream;
    stream->id = frame->hd.stream_id;
    stream->exchange = exchange_new(service->front_end.service);
    stream->exchange->client = connection->client;
    stream->input = g_string_new(NULL);
    g_queue_push_tail_link(&connection->streams, &stream->link);
    return nghttp2_session_set_stream_user_data(session, stream->id, stream);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame,
                     const uint8_t *name_bytes, size_t name_len, const uint8_t *value_bytes,
                     size_t value_len, uint8_t flags G_GNUC_UNUSED, void *context G_GNUC_UNUSED) {
    struct h2_stream *stream = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (!stream || !opens_request(frame))
        return 0;
    stream->header_bytes += sizeof(struct field) + name_len + value_len;
    if (stream->header_bytes > HEADER_BYTES_MAX)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    struct http_request *request = &stream->exchange->request;
    struct slice name = slice_at(name_bytes, name_len);
    struct slice value = slice_at(value_bytes, value_len);
    if (slice_is(name, ":method"))
        request->method = arena_copy(&request->arena, value);
    else if (slice_is(name, ":path"))
        stream->target = arena_copy(&request->arena, value);
    else if (slice_is(name, ":authority"))
        http_add_header(request, SLICE("host"), value);
    else if (!slice_starts_with(name, SLICE(":")))
        http_add_header(request, name, value);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags G_GNUC_UNUSED, int32_t id,
                   const uint8_t *bytes, size_t len, void *context G_GNUC_UNUSED) {
    struct h2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
    if (stream)
        slice_append(stream->input, slice_at(bytes, len));
    return nghttp2_session_consume_connection(session, len);
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame,
                    void *context G_GNUC_UNUSED) {
    struct h2_stream *stream = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    stream->has_input_ended |= frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    g_cond_signal(&stream->changed);
    if (!opens_request(frame))
        return 0;
    stream->is_running = thread_pool_run(h2_stream_run, stream);
    return stream->is_running ? 0
                              : nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, stream->id,
                                                          NGHTTP2_REFUSED_STREAM);
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code G_GNUC_UNUSED,
                    void *context G_GNUC_UNUSED) {
    struct h2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
    if (stream)
        close_stream(stream, NULL);
    return 0;
}

static bool open_session(struct h2_connection *connection) {
    static const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, STREAMS_MAX},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, HEADER_BYTES_MAX},
    };
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    bool is_open =
        nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0;
    if (is_open) {
        nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
        nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
        nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
        nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
        nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
        nghttp2_option_set_no_auto_window_update(options, true);
        nghttp2_option_set_no_closed_streams(options, true);
        is_open =
            nghttp2_session_server_new2(&connection->session, callbacks, connection, options) == 0;
    }
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(options);
    return is_open &&
           nghttp2_submit_settings(connection->session, NGHTTP2_FLAG_NONE, settings,
                                   G_N_ELEMENTS(settings)) == 0 &&
           nghttp2_session_set_local_window_size(connection->session, NGHTTP2_FLAG_NONE, 0,
                                                 CONNECTION_WINDOW_BYTES) == 0;
}

static bool has_unsent(const struct h2_connection *connection) {
    return connection->unsent_start < connection->unsent->len;
}

static void gather_frames(struct h2_connection *connection) {
    connection->unsent_start = 0;
    g_string_truncate(connection->unsent, 0);
    for (ssize_t len = 1; len > 0 && connection->unsent->len < BLOCK_BYTES;) {
        const uint8_t *bytes;
        len = nghttp2_session_mem_send(connection->session, &bytes);
        connection->is_broken |= len < 0;
        if (len > 0)
            slice_append(connection->unsent, slice_at(bytes, (size_t)len));
    }
}

static void send_frames(struct h2_connection *connection) {
    for (size_t len = 1; len && !connection->is_broken; connection->unsent_start += len) {
        if (!has_unsent(connection))
            gather_frames(connection);
        if (!has_unsent(connection))
            return;
        struct slice rest =
            slice_skip(slice_of_string(connection->unsent), connection->unsent_start);
        connection->is_broken |= !transport_write(connection->transport, rest, &len);
    }
}

void h2_flush(struct h2_connection *connection) {
    send_frames(connection);
    if (has_unsent(connection) || connection->is_broken)
        eventfd_write(connection->wake_fd, 1);
}

static void receive_frames(struct h2_connection *connection) {
    do {
        char bytes[BLOCK_BYTES];
        size_t len;
        connection->is_broken |=
            !transport_read(connection->transport, bytes, sizeof bytes, &len) ||
            nghttp2_session_mem_recv(connection->session, (const uint8_t *)bytes, len) < 0;
    } while (!connection->is_broken && transport_has_unread(connection->transport));
    /* A client that sends and never reads would make the queue of outgoing refusals grow without
     * limit. */
    connection->is_broken |=
        nghttp2_session_get_outbound_queue_size(connection->session) > QUEUED_FRAMES_MAX;
}

static void wait_for_socket(struct h2_connection *connection) {
    struct pollfd awaited[] = {
        {connection->transport->fd, .events = has_unsent(connection) ? POLLIN | POLLOUT : POLLIN},
        {connection->wake_fd, .events = POLLIN},
    };
    g_mutex_unlock(&connection->lock);
    poll(awaited, G_N_ELEMENTS(awaited), POLL_MS);
    if (awaited[1].revents)
        eventfd_read(connection->wake_fd, &(eventfd_t){0});
    g_mutex_lock(&connection->lock);
}

/* The connection does not count as idle while its oldest stream's handler runs, since a handler has
 * timeouts of its own. */
static uint64_t idle_ms(struct h2_connection *connection) {
    const struct h2_stream *oldest = g_queue_peek_head(&connection->streams);
    if (oldest && oldest->is_running && !oldest->is_closed)
        connection->active_at_ms = clock_monotonic_ms();
    return clock_monotonic_ms() - connection->active_at_ms;
}

static bool is_alive(struct h2_connection *connection) {
    return !connection->is_broken &&
           idle_ms(connection) < 2 * connection->service->limits.timeout_ms &&
           (nghttp2_session_want_read(connection->session) || has_unsent(connection));
}

/* Exchanges frames until the connection is over. On a drain or an idle timeout it sends a GOAWAY,
 * so the client knows which of its requests were never begun. */
static void run_session(struct h2_connection *connection) {
    nghttp2_session *session = connection->session;
    for (send_frames(connection); is_alive(connection); send_frames(connection)) {
        wait_for_socket(connection);
        receive_frames(connection);
        if (!connection->is_going_away &&
            (connection->service->draining ||
             idle_ms(connection) >= connection->service->limits.timeout_ms)) {
            connection->is_going_away = true;
            nghttp2_submit_goaway(session, NGHTTP2_FLAG_NONE,
                                  nghttp2_session_get_last_proc_stream_id(session),
                                  NGHTTP2_NO_ERROR, NULL, 0);
        }
    }
}

void h2_serve(struct h2_service *service, struct transport *transport,
              const struct sockaddr *client) {
    AUTO_FD wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    g_autoptr(GString) unsent = g_string_new(NULL);
    struct h2_connection connection = {service,          transport,
                                       client,           wake_fd,
                                       .unsent = unsent, .active_at_ms = clock_monotonic_ms()};
    g_mutex_lock(&connection.lock);
    if (wake_fd >= 0 && open_session(&connection))
        run_session(&connection);
    connection.is_broken = true;
    g_queue_foreach(&connection.streams, close_stream, NULL);
    while (connection.streams.length)
        g_cond_wait(&connection.emptied, &connection.lock);
    g_mutex_unlock(&connection.lock);
    nghttp2_session_del(connection.session);
}
