#include "src/http/exchange.h"

#include <netdb.h>
#include <poll.h>

#include "src/base/log.h"
#include "src/base/random.h"
#include "src/base/text.h"

struct exchange *exchange_new(void *service) {
    struct exchange *exchange = g_new0(struct exchange, 1);
    uint64_t id = random_id();
    hex_write(&id, sizeof id, exchange->id);
    exchange->began_us = g_get_monotonic_time();
    exchange->service = service;
    exchange->fd = -1;
    http_request_init(&exchange->request);
    exchange->reply.headers = g_array_sized_new(FALSE, FALSE, sizeof(struct field), 16);
    exchange->reply.body = g_string_new(NULL);
    return exchange;
}

void exchange_free(struct exchange *exchange) {
    g_string_free(exchange->reply.body, TRUE);
    g_array_unref(exchange->reply.headers);
    http_request_release(&exchange->request);
    g_free(exchange);
}

void reply_clear(struct exchange *exchange) {
    struct http_reply *reply = &exchange->reply;
    reply->status = 0;
    reply->stream = NULL;
    g_array_set_size(reply->headers, 0);
    g_string_truncate(reply->body, 0);
}

void exchange_refuse(struct exchange *exchange, const struct front_end *front_end,
                     const struct error *err) {
    if (error_status(err) >= 500 && err->code != ERR_NOT_IMPLEMENTED && err->code != ERR_NOT_READY)
        log_request_error(exchange->id, "%s %s: %s", exchange->request.method.ptr,
                          exchange->request.raw_path.ptr, err->cause);
    reply_clear(exchange);
    front_end->refuse(exchange, err);
}

void reply_header(struct exchange *exchange, const char *name, const char *value) {
    struct arena *arena = &exchange->request.arena;
    struct field field = {arena_copy(arena, slice_of(name)), arena_copy(arena, slice_of(value))};
    g_array_append_val(exchange->reply.headers, field);
}

void reply_make_inert(struct exchange *exchange) {
    static const char *const replaced[][2] = {
        {"Content-Type", "application/octet-stream"},
        {"Content-Disposition", "attachment"},
        {"Content-Encoding", "identity"},
        {"Cache-Control", "no-store"},
        {"Content-Security-Policy", "sandbox; default-src 'none'"},
        {"X-Content-Type-Options", "nosniff"},
    };
    GArray *headers = exchange->reply.headers;
    for (guint at = 0; at < headers->len; at++) {
        struct field *header = &g_array_index(headers, struct field, at);
        if (slice_is_any_case(header->name, "Content-Type"))
            header->name = SLICE("X-Talus-Content-Type");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(replaced); i++) {
        for (guint at = headers->len; at-- > 0;)
            if (slice_is_any_case(field_at(headers, at)->name, replaced[i][0]))
                g_array_remove_index(headers, at);
        reply_header(exchange, replaced[i][0], replaced[i][1]);
    }
}

/* Every write names its client, and getnameinfo goes through printf. */
static struct slice ipv4_text(const struct sockaddr_in *address, char *out) {
    const uint8_t *bytes = (const uint8_t *)&address->sin_addr;
    size_t len = 0;
    for (size_t i = 0; i < sizeof address->sin_addr; i++) {
        if (i > 0)
            out[len++] = '.';
        if (bytes[i] >= 100)
            out[len++] = (char)('0' + bytes[i] / 100);
        if (bytes[i] >= 10)
            out[len++] = (char)('0' + bytes[i] / 10 % 10);
        out[len++] = (char)('0' + bytes[i] % 10);
    }
    return slice_at(out, len);
}

const char *exchange_client_address(struct exchange *exchange) {
    char host[NI_MAXHOST];
    if (exchange->client && exchange->client->sa_family == AF_INET)
        return arena_copy(&exchange->request.arena, ipv4_text((const void *)exchange->client, host))
            .ptr;
    if (!exchange->client || getnameinfo(exchange->client, sizeof(struct sockaddr_storage), host,
                                         sizeof host, NULL, 0, NI_NUMERICHOST) != 0)
        return "";
    return arena_copy(&exchange->request.arena, slice_of(host)).ptr;
}

bool exchange_is_abandoned(const struct exchange *exchange) {
    return poll(&(struct pollfd){exchange->fd, .events = POLLRDHUP}, 1, 0) > 0;
}
