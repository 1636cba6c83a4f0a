#include "src/http/h1/server.h"

#include <gnutls/gnutls.h>
#include <microhttpd.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/http/early_reply.h"
#include "src/http/h1/tls_sender.h"
#include "src/http/h1/watchdog.h"

enum {
    HEAD_BYTES_MAX = 48 * KIB, /* A request's target and headers. */
    /* The buffer that libmicrohttpd gives each connection. It holds the head, and a body arrives in
     * pieces of up to half its size. A head that overflows it gets libmicrohttpd's own error page
     * instead of the front end's. It is zeroed after each request, so a larger buffer would slow
     * small requests. */
    CONNECTION_BYTES = 72 * KIB,
    STACK_BYTES = 1 * MIB,
    LINGER_MS = 5 * SECOND_MS,
};
/* Like REFUSED_BODY_MAX, but for a body that the front end accepted at first and failed on
 * later. */
#define FAILED_BODY_MAX (6 * GIB)

struct http_server {
    struct MHD_Daemon *daemon;
    struct front_end front_end;
    struct certificate *certificate; /* NULL for plain HTTP. */
    struct trusted_proxies proxies;
    struct watchdog watchdog;
    atomic_bool draining;
    atomic_bool is_closed; /* The drain is over, so a request that began now would get no answer. */
    GMutex lock;
    GCond idle;
    size_t running;
};

/* How long a body is discarded after its refusal was sent. A reset of the connection would keep a
 * client that is still sending from reading the refusal. */
enum linger_kind {
    LINGER_NOT,
    LINGER_BRIEFLY,    /* For LINGER_MS. */
    LINGER_THROUGHOUT, /* While it keeps the pace of an upload, up to FAILED_BODY_MAX. */
};

/* A connection, and how far its current exchange has got. */
struct connection_state {
    struct watch watch;
    struct key_pair *key_pair; /* NULL for plain HTTP. */
    struct tls_sender tls_sender;
    struct exchange *exchange; /* NULL between two requests. */
    const struct front_end *front_end;
    struct early_reply *early_reply; /* NULL unless one is being sent. */
    const char *target;
    bool begun;
    bool is_counted; /* It counts in server->running, so a drain waits for it. */
    bool failed;
    bool has_unread_body;
    enum linger_kind linger; /* The connection ends after any but LINGER_NOT. */
    uint64_t discardable_bytes;
};

static const char *tls_version_of(struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_PROTOCOL);
    const char *name = info ? gnutls_protocol_get_name(info->protocol) : NULL;
    return name && g_str_has_prefix(name, "TLS") ? name + strlen("TLS") : NULL;
}

/* Starts an exchange, and keeps the raw target, since libmicrohttpd's own parsing of it loses what
 * SigV4 needs. */
static void *on_target(void *context, const char *target, struct MHD_Connection *connection) {
    const struct http_server *server = context;
    struct connection_state *state =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    state->exchange = exchange_new(server->front_end.service);
    state->target = arena_copy(&state->exchange->request.arena, slice_of(target)).ptr;
    state->exchange->client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    state->exchange->tls_version = tls_version_of(connection);
    state->exchange->fd = state->watch.fd;
    state->front_end = &server->front_end;
    state->begun = false;
    state->failed = false;
    state->linger = LINGER_NOT;
    /* The time that the connection was idle does not count against this request. */
    watch_restart(&state->watch);
    return state;
}

static enum MHD_Result on_header(void *request, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                 const char *name, const char *value) {
    http_add_header(request, slice_of(name), slice_of(value));
    return MHD_YES;
}

static ssize_t on_stream(void *context, uint64_t position G_GNUC_UNUSED, char *out, size_t room) {
    struct connection_state *state = context;
    struct exchange *exchange = state->exchange;
    size_t len = 0;
    if (!exchange->reply.stream(exchange, out, room, &len))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    tls_sender_expect(&state->tls_sender, len);
    return len ? (ssize_t)len : MHD_CONTENT_READER_END_OF_STREAM;
}

static ssize_t on_early_stream(void *early, uint64_t position G_GNUC_UNUSED, char *out,
                               size_t room) {
    size_t len = early_reply_read(early, out, room);
    return len ? (ssize_t)len : MHD_CONTENT_READER_END_OF_STREAM;
}

G_STATIC_ASSERT(LENGTH_UNKNOWN == MHD_SIZE_UNKNOWN);

static struct MHD_Response *make_response(struct connection_state *state) {
    const struct exchange *exchange = state->exchange;
    const struct http_reply *reply = &exchange->reply;
    bool is_sent = reply->status != MHD_HTTP_NOT_MODIFIED && reply->status != MHD_HTTP_NO_CONTENT &&
                   !slice_is(exchange->request.method, MHD_HTTP_METHOD_HEAD);
    if (reply->stream)
        return MHD_create_response_from_callback(
            reply->stream_bytes, is_sent ? reply->block_bytes : 1, on_stream, state, NULL);
    tls_sender_expect(&state->tls_sender, is_sent ? reply->body->len : 0);
    return MHD_create_response_from_buffer(reply->body->len, reply->body->str,
                                           MHD_RESPMEM_PERSISTENT);
}

static bool add_headers(struct MHD_Response *response, const GArray *headers, const char *id) {
    for (size_t i = 0; i < headers->len; i++) {
        const struct field *field = field_at(headers, i);
        /* libmicrohttpd refuses an empty value, so a space is sent, which clients trim. */
        const char *value = field->value.len ? field->value.ptr : " ";
        if (MHD_add_response_header(response, field->name.ptr, value) != MHD_YES) {
            log_request_error(id, "cannot send the header %s", field->name.ptr);
            return false;
        }
    }
    return true;
}

/* libmicrohttpd's timeout would count the time that a handler takes against the client. It is
 * therefore set only while a reply is sent, and the watchdog covers the rest of the time. */
static void set_send_timeout(struct MHD_Connection *connection, uint64_t timeout_ms) {
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              (unsigned)(MIN(timeout_ms, DAY_MS) / SECOND_MS));
}

static bool add_own_headers(struct MHD_Response *response, const struct http_server *server) {
    return MHD_add_response_header(response, MHD_HTTP_HEADER_SERVER, "Talus") == MHD_YES &&
           (!server->draining ||
            MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close") == MHD_YES);
}

static enum MHD_Result queue_reply(struct http_server *server, struct MHD_Connection *connection,
                                   struct connection_state *state) {
    struct exchange *exchange = state->exchange;
    struct early_reply *early = state->early_reply;
    /* The wait between two spaces of an early reply must not count against the client. */
    set_send_timeout(connection,
                     server->watchdog.timeout_ms + (early ? EARLY_REPLY_INTERVAL_MS : 0));
    struct MHD_Response *response =
        early
            ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, KIB, on_early_stream, early, NULL)
            : make_response(state);
    if (!response)
        return MHD_NO;
    const GArray *headers = early ? early_reply_headers(early) : exchange->reply.headers;
    unsigned status = early ? MHD_HTTP_OK : exchange->reply.status;
    enum MHD_Result result = MHD_NO;
    if (add_headers(response, headers, exchange->id) && add_own_headers(response, server))
        result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static void fail(struct connection_state *state, const struct error *err,
                 uint64_t discardable_bytes) {
    state->failed = true;
    state->discardable_bytes = discardable_bytes;
    exchange_refuse(state->exchange, state->front_end, err);
}

static void set_counted(struct http_server *server, struct connection_state *state,
                        bool is_counted) {
    if (state->is_counted == is_counted)
        return;
    state->is_counted = is_counted;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    server->running += is_counted ? 1 : -1;
    if (server->running == 0 && server->draining)
        g_cond_signal(&server->idle);
}

/* Whether to refuse the request without reading its body first: the client is waiting for "100
 * Continue", or the body is too long to discard. Such an answer also closes the connection. */
static bool must_answer_at_once(const struct http_request *request) {
    if (request->body_bytes == 0)
        return false;
    return slice_is_any_case(http_header(request, "expect"), "100-continue") ||
           (request->declares_length && request->body_bytes > REFUSED_BODY_MAX);
}

/* A body of unknown length counts as long. Many clients read nothing until they have sent it all,
 * and one that a quota refuses is authorized to send that much. A proxy reads as it sends, but has
 * answered "Expect" itself, and would turn a reset into a 502. */
static enum linger_kind choose_linger(const struct http_server *server,
                                      const struct exchange *exchange,
                                      const struct error *refusal) {
    if (exchange->request.body_bytes <= REFUSED_BODY_MAX)
        return LINGER_NOT;
    if (refusal->code == ERR_QUOTA_EXCEEDED)
        return LINGER_THROUGHOUT;
    return server->proxies.count && !exchange->bypasses_proxies ? LINGER_BRIEFLY : LINGER_NOT;
}

static const struct front_end *choose_front_end(struct connection_state *state) {
    while (state->front_end->divert) {
        const struct front_end *other = state->front_end->divert(state->exchange);
        if (!other)
            break;
        state->front_end = other;
        state->exchange->service = other->service;
    }
    return state->front_end;
}

static bool require_open(const struct http_server *server, struct error *err) {
    return !server->is_closed || error_explain(err, ERR_NOT_READY, "The node is shutting down.");
}

static bool require_short_head(const struct connection_state *state, struct error *err) {
    const GArray *headers = state->exchange->request.headers;
    size_t bytes = strlen(state->target);
    if (bytes > HEAD_BYTES_MAX)
        return error_code(err, ERR_URI_TOO_LONG);
    for (size_t i = 0; i < headers->len; i++)
        bytes += field_at(headers, i)->name.len + field_at(headers, i)->value.len;
    return bytes <= HEAD_BYTES_MAX || error_code(err, ERR_HEADERS_TOO_LARGE);
}

static bool parse_target(const struct http_server *server, struct connection_state *state,
                         struct error *err) {
    struct http_request *request = &state->exchange->request;
    struct slice target = slice_of(state->target);
    return server->front_end.ignores_query ? http_parse_path(request, target, err)
                                           : http_parse_target(request, target, err);
}

/* Returns whether to answer now. */
static bool begin(struct http_server *server, struct MHD_Connection *connection,
                  struct connection_state *state, const char *method) {
    struct http_request *request = &state->exchange->request;
    state->begun = true;
    set_counted(server, state, true);
    request->method = arena_copy(&request->arena, slice_of(method));
    MHD_get_connection_values(connection, MHD_HEADER_KIND, on_header, request);
    struct error err;
    bool is_framed = http_finish_headers(request, &err);
    if (is_framed && trusted_proxies_find_client(&server->proxies, state->exchange, &err) &&
        require_short_head(state, &err) && require_open(server, &err) &&
        parse_target(server, state, &err) && choose_front_end(state)->begin(state->exchange, &err))
        return state->exchange->ignores_body;
    fail(state, &err, REFUSED_BODY_MAX);
    set_counted(server, state, false);
    state->linger = is_framed ? choose_linger(server, state->exchange, &err) : LINGER_NOT;
    return !is_framed || state->exchange->ignores_body || state->linger != LINGER_NOT ||
           must_answer_at_once(request);
}

/* A full quota has the same status, but its client is authorized, and should learn the reason. */
static bool is_denial(const struct error *err) {
    return error_status(err) == MHD_HTTP_FORBIDDEN && err->code != ERR_QUOTA_EXCEEDED;
}

/* Returns false if the connection is to be dropped. */
static bool receive(struct connection_state *state, struct slice bytes) {
    struct error err;
    if (!state->failed) {
        if (!state->front_end->receive(state->exchange, bytes, &err))
            fail(state, &err, is_denial(&err) ? REFUSED_BODY_MAX : FAILED_BODY_MAX);
        return true;
    }
    if (bytes.len > state->discardable_bytes)
        return false;
    state->discardable_bytes -= bytes.len;
    return true;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *url G_GNUC_UNUSED, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *bytes, size_t *len,
                                  void **state_at) {
    struct http_server *server = context;
    struct connection_state *state = *state_at;
    watch_pause(&state->watch);
    if (!state->begun) {
        state->has_unread_body = begin(server, connection, state, method);
        if (!state->has_unread_body) {
            watch_restart(&state->watch);
            return MHD_YES;
        }
    } else if (*len) {
        bool goes_on = receive(state, slice_at(bytes, *len));
        watch_resume(&state->watch, *len);
        *len = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }
    if (!state->failed)
        state->early_reply = early_reply_finish(state->exchange, state->front_end);
    return queue_reply(server, connection, state);
}

static void end_exchange(struct http_server *server, struct connection_state *state) {
    if (!state->exchange)
        return;
    early_reply_free(g_steal_pointer(&state->early_reply));
    if (state->begun && state->front_end->end)
        state->front_end->end(state->exchange);
    set_counted(server, state, false);
    exchange_free(g_steal_pointer(&state->exchange));
}

static void linger(struct connection_state *state) {
    char bytes[64 * KIB];
    int fd = state->watch.fd;
    uint64_t deadline_ms = clock_monotonic_ms() + LINGER_MS;
    watch_restart(&state->watch);
    for (uint64_t now_ms, total = 0;
         total <= FAILED_BODY_MAX && (now_ms = clock_monotonic_ms()) < deadline_ms;) {
        if (poll(&(struct pollfd){fd, .events = POLLIN}, 1, (int)(deadline_ms - now_ms)) <= 0)
            return;
        ssize_t len = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
        if (len <= 0)
            return;
        total += (uint64_t)len;
        watch_pause(&state->watch);
        watch_resume(&state->watch, (size_t)len);
        if (state->linger == LINGER_THROUGHOUT)
            deadline_ms = clock_monotonic_ms() + LINGER_MS;
    }
}

static void on_completed(void *server, struct MHD_Connection *connection, void **state_at,
                         enum MHD_RequestTerminationCode reason) {
    struct connection_state *state = g_steal_pointer(state_at);
    if (!state)
        return;
    end_exchange(server, state);
    if (reason == MHD_REQUEST_TERMINATED_COMPLETED_OK && state->linger != LINGER_NOT)
        linger(state);
    set_send_timeout(connection, 0);
    watch_restart(&state->watch);
}

/* libmicrohttpd does not start without a certificate callback. This one is never called, since each
 * session is given its certificate before its handshake. */
static int offer_no_certificate(void) {
    return -1;
}

static void begin_tls(struct connection_state *state, struct certificate *certificate,
                      struct MHD_Connection *connection) {
    void *session =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    state->key_pair = certificate_current(certificate);
    key_pair_present(state->key_pair, session);
    tls_sender_attach(&state->tls_sender, session, state->watch.fd);
}

/* Closing a socket with unread bytes resets the connection, which drops the part of the reply that
 * the client has not read yet. One read is enough, since only the end of an empty chunked body
 * needs to be discarded. */
static void drop_unread(int fd) {
    char bytes[KIB];
    recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state_at,
                          enum MHD_ConnectionNotificationCode event) {
    struct http_server *server = context;
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        struct connection_state *state = g_new0(struct connection_state, 1);
        watch_begin(&state->watch, &server->watchdog, fd);
        if (server->certificate)
            begin_tls(state, server->certificate, connection);
        *state_at = state;
        return;
    }
    g_autofree struct connection_state *state = g_steal_pointer(state_at);
    /* libmicrohttpd reports no completion for a request whose query or cookies fill its pool. */
    end_exchange(server, state);
    if (state->has_unread_body)
        drop_unread(fd);
    watch_end(&state->watch);
    key_pair_unref(state->key_pair);
}

bool http_server_start(int listen_fd, struct http_limits limits, struct certificate *certificate,
                       struct front_end front_end, struct http_server **out, struct error *err) {
    g_autofree struct http_server *server = g_new0(struct http_server, 1);
    server->front_end = front_end;
    server->certificate = certificate;
    server->proxies = limits.proxies;
    struct MHD_OptionItem tls_options[] = {
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_HTTPS_CERT_CALLBACK2, 0, offer_no_certificate},
        {MHD_OPTION_END, 0, NULL},
    };
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_CONNECTION_LIMIT, limits.connections_max, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES, NULL},
        {MHD_OPTION_STRICT_FOR_CLIENT, 1, NULL},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_target, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, server},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {listen_fd == NO_LISTENER ? MHD_OPTION_END : MHD_OPTION_LISTEN_SOCKET, listen_fd, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    if (certificate)
        flags |= MHD_USE_TLS;
    if (listen_fd == NO_LISTENER)
        flags |= MHD_USE_NO_LISTEN_SOCKET;
    watchdog_start(&server->watchdog, limits.timeout_ms);
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY,
                                      options, certificate ? MHD_OPTION_ARRAY : MHD_OPTION_END,
                                      tls_options, MHD_OPTION_END);
    if (!server->daemon) {
        watchdog_stop(&server->watchdog);
        return error_set(err, ERR_INTERNAL,
                         "cannot start an HTTP server, as when threads or memory run out");
    }
    *out = g_steal_pointer(&server);
    return true;
}

void http_server_adopt(struct http_server *server, int fd, const struct sockaddr *client,
                       socklen_t client_len) {
    MHD_add_connection(server->daemon, fd, client, client_len);
}

static void wait_until_idle(struct http_server *server, uint64_t patience_ms) {
    gint64 deadline_us = clock_deadline_us(patience_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    while (server->running && g_cond_wait_until(&server->idle, &server->lock, deadline_us))
        continue;
    server->is_closed = true;
    if (server->running)
        log_warning("cutting %zu requests that have not ended", server->running);
}

void http_server_stop(struct http_server *server, uint64_t patience_ms) {
    if (!server)
        return;
    server->draining = true;
    /* The socket must stay open until the daemon has stopped, but need not go on listening. */
    int listen_fd = MHD_quiesce_daemon(server->daemon);
    if (listen_fd != NO_LISTENER)
        shutdown(listen_fd, SHUT_RDWR);
    wait_until_idle(server, patience_ms);
    MHD_stop_daemon(server->daemon);
    watchdog_stop(&server->watchdog);
    if (listen_fd != NO_LISTENER)
        close(listen_fd);
    g_free(server);
}
