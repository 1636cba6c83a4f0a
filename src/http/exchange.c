#include "src/http/exchange.h"

#include "src/base/random.h"
#include "src/base/text.h"

struct exchange *exchange_new(void *service) {
    struct exchange *exchange = g_new0(struct exchange, 1);
    uint64_t id = random_id();
    hex_write(&id, sizeof id, exchange->id);
    exchange->began_us = g_get_monotonic_time();
    exchange->service = service;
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

void reply_header(struct exchange *exchange, const char *name, const char *value) {
    struct arena *arena = &exchange->request.arena;
    struct field field = {arena_copy(arena, slice_of(name)), arena_copy(arena, slice_of(value))};
    g_array_append_val(exchange->reply.headers, field);
}

void reply_clear(struct exchange *exchange) {
    struct http_reply *reply = &exchange->reply;
    reply->status = 0;
    reply->stream = NULL;
    g_array_set_size(reply->headers, 0);
    g_string_truncate(reply->body, 0);
}
