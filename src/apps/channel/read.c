/* read.c handles a GET from a channel. It replies with one page of messages or with a stream of
 * pages, and can first wait for a message to arrive (a long poll). */
#include <inttypes.h>

#include "src/apps/channel/call.h"
#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    REPLY_BYTES_FULL = 4 * MIB,
    STREAM_PAGE_BYTES = 64 * KIB,
};

static bool is_stream(const struct channel_call *call) {
    return call->exchange->ignores_body;
}

bool channel_begin_read(struct channel_call *call, struct error *err) {
    if (call->channel.record.read_format == FORMAT_NONE)
        return error_explain(err, ERR_INVALID_REQUEST, "Clients cannot read from this channel.");
    if (!parse_read(&call->exchange->request, &call->channel.record, &call->read, err))
        return false;
    call->read.query.bytes_max = is_stream(call) ? STREAM_PAGE_BYTES : REPLY_BYTES_FULL;
    call->read.query.budget = call->objects->budget;
    call->read.query.vault = call->objects->vault;
    return true;
}

static bool take_page(struct channel_call *call, struct error *err) {
    if (!page_take(call->objects->cluster, &call->channel, &call->read.query, &call->page, err))
        return false;
    /* A stream keeps its page while it waits for the client, so it must not hold a lease. The page
     * exceeds STREAM_PAGE_BYTES by one write at most. */
    if (is_stream(call))
        lease_release(&call->page.lease);
    return true;
}

/* Reading a read-once channel deletes the messages, so they must not be read for a client that has
 * hung up. */
static bool may_read_again(const struct channel_call *call) {
    return !call->channel.record.is_read_once || !exchange_is_abandoned(call->exchange);
}

static bool await_page(struct channel_call *call, struct error *err) {
    struct arena *arena = &call->exchange->request.arena;
    struct slice awaited[] = {key_of(arena, FAMILY_MESSAGE, call->channel.scope),
                              channel_record_key(arena, call->channel.name)};
    gint64 deadline_us = clock_deadline_us(call->read.wait_ms);
    AUTO_WAITER waiter = {0};
    waiter_begin(&waiter, cluster_waiters(call->objects->cluster), awaited, G_N_ELEMENTS(awaited));
    do {
        if (!take_page(call, err))
            return false;
    } while (!call->page.count && g_get_monotonic_time() < deadline_us &&
             waiter_wait(&waiter, deadline_us) == WAIT_WOKEN && may_read_again(call));
    return true;
}

static void append_plaintext(const struct channel_call *call, bool follows_others, GString *out) {
    for (size_t i = 0; i < call->page.messages->len; i++) {
        if (i || follows_others)
            slice_append(out, call->channel.record.separator);
        slice_append(out, page_at(&call->page, i)->text);
    }
}

static void start_plaintext(struct exchange *exchange) {
    exchange->reply.status = 200;
    reply_header(exchange, "Content-Type", "application/octet-stream");
    reply_header(exchange, "X-Content-Type-Options", "nosniff");
}

static bool read_next_page(struct channel_call *call, struct error *err) {
    struct page_query *query = &call->read.query;
    query->after_id = NO_SLICE;
    query->after_position = page_last(&call->page)->position;
    query->count_max -= call->page.count;
    if (!take_page(call, err))
        return false;
    call->unsent_start = 0;
    append_plaintext(call, true, g_string_truncate(call->unsent, 0));
    return true;
}

static bool stream(struct exchange *exchange, char *out, size_t room, size_t *len) {
    struct channel_call *call = exchange->state;
    struct error err;
    while (call->unsent_start == call->unsent->len && call->page.count) {
        if (!read_next_page(call, &err)) {
            log_request_error(exchange->id, "stream a channel: %s", err.cause);
            return false;
        }
    }
    *len = MIN(room, call->unsent->len - call->unsent_start);
    memcpy(out, call->unsent->str + call->unsent_start, *len);
    call->unsent_start += *len;
    return true;
}

static void reply_stream(struct channel_call *call) {
    struct http_reply *reply = &call->exchange->reply;
    start_plaintext(call->exchange);
    call->unsent = g_string_new(NULL);
    append_plaintext(call, false, call->unsent);
    reply->stream = stream;
    reply->stream_bytes = LENGTH_UNKNOWN;
    reply->block_bytes = STREAM_PAGE_BYTES;
}

static void reply_json(const struct channel_call *call) {
    json_t *texts = json_array();
    for (size_t i = 0; i < call->page.messages->len; i++) {
        struct slice text = page_at(&call->page, i)->text;
        json_array_append_new(texts, json_stringn(text.ptr, text.len));
    }
    channel_reply(call->exchange, 200, NULL, "messages", texts);
}

static void reply_page(struct channel_call *call) {
    struct exchange *exchange = call->exchange;
    struct arena *arena = &exchange->request.arena;
    const struct message *last = page_last(&call->page);
    reply_header(exchange, "newque-response-length",
                 arena_printf(arena, "%u", call->page.messages->len));
    if (last) {
        reply_header(exchange, "newque-response-last-id", last->id.ptr);
        reply_header(exchange, "newque-response-last-ts",
                     arena_printf(arena, "%" PRIu64, last->position));
    }
    if (call->channel.record.read_format == FORMAT_JSON) {
        reply_json(call);
    } else {
        start_plaintext(exchange);
        append_plaintext(call, false, exchange->reply.body);
    }
}

static bool stream_spool(struct exchange *exchange, char *out, size_t room, size_t *len) {
    struct channel_call *call = exchange->state;
    struct error err;
    if (spool_read(call->reply, out, room, len, &err))
        return true;
    log_request_error(exchange->id, "send a channel's messages: %s", err.cause);
    return false;
}

/* Moves a long reply into a spool, so that a client that reads slowly does not keep memory from
 * other requests. If the spool fails, the reply is sent from memory, since its messages may have
 * been deleted already. */
static void spool_reply(struct channel_call *call) {
    struct http_reply *reply = &call->exchange->reply;
    struct error ignored;
    if (!call->page.lease.size)
        return;
    size_t size = reply->body->len;
    call->reply = spool_new(call->objects->budget);
    if (!spool_append(call->reply, slice_of_string(reply->body), size, &ignored))
        return;
    page_release(&call->page);
    g_string_free(reply->body, TRUE);
    reply->body = g_string_new(NULL);
    reply->stream = stream_spool;
    reply->stream_bytes = size;
    reply->block_bytes = STREAM_PAGE_BYTES;
}

bool channel_handle_read(struct channel_call *call, struct error *err) {
    if (!await_page(call, err))
        return false;
    /* The reply depends on the newque-mode header, which caches do not look at. */
    reply_header(call->exchange, "Cache-Control", "no-store");
    if (is_stream(call)) {
        reply_stream(call);
    } else {
        reply_page(call);
        spool_reply(call);
    }
    return true;
}
