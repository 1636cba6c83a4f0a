#include "src/apps/channel/service.h"

#include "src/apps/channel/call.h"
#include "src/apps/message/retention.h"
#include "src/http/sign/bearer.h"
#include "src/object/audited.h"

struct channel_route {
    const char *method;
    const char *suffix;     /* What follows the channel's name and a slash, or NULL. */
    channel_handler *begin; /* May be NULL. */
    channel_handler *handle;
};

static int append_json(const char *bytes, size_t len, void *body) {
    slice_append(body, slice_at(bytes, len));
    return 0;
}

bool channel_reply(struct exchange *exchange, unsigned status, const char *message,
                   const char *field, json_t *value) {
    json_auto_t *reply = json_pack("{si s[s*]}", "code", status, "errors", message);
    if (value)
        json_object_set_new(reply, field, value);
    exchange->reply.status = status;
    reply_header(exchange, "Content-Type", "application/json");
    json_dump_callback(reply, append_json, exchange->reply.body, JSON_COMPACT);
    return true;
}

static bool handle_delete(struct channel_call *call, struct error *err) {
    if (call->channel.record.refuses_delete)
        return error_explain(err, ERR_INVALID_REQUEST, "This channel cannot be emptied.");
    struct arena *arena = &call->exchange->request.arena;
    struct actor actor = {
        .operation = SLICE("EmptyChannel"),
        .address = slice_of(exchange_client_address(call->exchange)),
        .request_id = slice_of(call->exchange->id),
        .detail = arena_join(arena, SLICE("name="), call->channel.name),
    };
    return channel_empty(audited_as(call->objects, &actor, arena), &call->channel, err) &&
           channel_reply(call->exchange, 200, NULL, NULL, NULL);
}

static bool handle_count(struct channel_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(call->objects->cluster);
    struct channel channel;
    struct channel_totals totals;
    return channel_find_again(snapshot, &call->channel, &call->exchange->request.arena, &channel,
                              err) &&
           channel_read_totals(snapshot, &channel, &totals, err) &&
           channel_reply(call->exchange, 200, NULL, "count",
                         json_integer((json_int_t)totals.messages));
}

/* admit has made a linearizable read already, so only the disk space is left to check. */
static bool handle_health(struct channel_call *call, struct error *err) {
    return replicas_require_room(call->objects->replicas, err) &&
           channel_reply(call->exchange, 200, NULL, NULL, NULL);
}

/* clang-format off */
static const struct channel_route routes[] = {
    {"POST",   NULL,     channel_begin_write, channel_handle_write},
    {"GET",    NULL,     channel_begin_read,  channel_handle_read},
    {"DELETE", NULL,     NULL,                handle_delete},
    {"GET",    "count",  NULL,                handle_count},
    {"GET",    "health", NULL,                handle_health},
};
/* clang-format on */

/* Leaves *name absent for /v1/health, which asks about the whole system. */
static bool find_route(const struct http_request *http, const struct channel_route **out,
                       struct slice *name, struct error *err) {
    struct slice suffix = http->path;
    if (suffix.len && suffix.ptr[suffix.len - 1] == '/')
        suffix.len--;
    if (!slice_take_prefix(&suffix, "/v1/"))
        return error_explain(err, ERR_NO_SUCH_ROUTE, "A channel's path is /v1/NAME.");
    *name = slice_is(suffix, "health") ? NO_SLICE : slice_split(&suffix, '/');
    enum error_code refusal = ERR_NO_SUCH_ROUTE;
    for (*out = routes; *out < routes + G_N_ELEMENTS(routes); (*out)++) {
        if ((*out)->suffix ? !slice_is(suffix, (*out)->suffix) : suffix.ptr != NULL)
            continue;
        if (slice_is(http->method, (*out)->method))
            return true;
        refusal = ERR_METHOD_NOT_ALLOWED;
    }
    *out = NULL;
    return error_code(err, refusal);
}

static bool admit(struct channel_call *call, struct slice name, struct error *err) {
    struct http_request *http = &call->exchange->request;
    g_autoptr(snapshot_t) snapshot = NULL;
    if (!cluster_read(call->objects->cluster, &snapshot, err))
        return false;
    if (!name.ptr)
        return true;
    if (!channel_find(snapshot, name, 0, &http->arena, &call->channel, err))
        return false;
    return !call->channel.record.token_hash.len ||
           bearer_require(http, call->channel.record.token_hash, err);
}

static bool begin(struct exchange *exchange, struct error *err) {
    const struct channel_service *service = exchange->service;
    struct channel_call *call = arena_new(&exchange->request.arena, struct channel_call, 1);
    call->exchange = exchange;
    call->objects = service->objects;
    exchange->state = call;
    /* A Newque client asks for a stream by sending Transfer-Encoding: chunked with its GET. The
     * body that this announces may never come, so the server must not wait for it. */
    exchange->ignores_body =
        http_is_read(&exchange->request) && exchange->request.body_bytes == LENGTH_UNKNOWN;
    struct slice name;
    if (!find_route(&exchange->request, &call->route, &name, err))
        return false;
    if (!service->is_open)
        return error_code(err, ERR_NOT_READY);
    return admit(call, name, err) && (!call->route->begin || call->route->begin(call, err));
}

static bool receive(struct exchange *exchange, struct slice bytes, struct error *err) {
    struct channel_call *call = exchange->state;
    return bounded_body_receive(&call->body, bytes, err);
}

static bool finish(struct exchange *exchange, struct error *err) {
    struct channel_call *call = exchange->state;
    return bounded_body_end(&call->body, err) && call->route->handle(call, err);
}

/* Newque answers 400, not 404, for an unknown channel, and 500 for any failed health check. */
static unsigned status_of(const struct channel_call *call, const struct error *err) {
    bool is_health = call && call->route && call->route->handle == handle_health;
    if (is_health && err->code != ERR_BAD_TOKEN)
        return 500;
    return err->code == ERR_NO_SUCH_CHANNEL ? 400 : error_status(err);
}

static void refuse(struct exchange *exchange, const struct error *err) {
    unsigned status = status_of(exchange->state, err);
    bool saved_nothing = slice_is(exchange->request.method, "POST") && status < 500;
    channel_reply(exchange, status, error_message(err), "saved",
                  saved_nothing ? json_integer(0) : NULL);
    if (err->code == ERR_BAD_TOKEN)
        reply_header(exchange, "WWW-Authenticate", "Bearer");
}

static void end(struct exchange *exchange) {
    struct channel_call *call = exchange->state;
    if (!call)
        return;
    bounded_body_release(&call->body);
    page_release(&call->page);
    spool_free(call->reply);
    if (call->unsent)
        g_string_free(call->unsent, TRUE);
}

struct front_end channel_front_end(struct channel_service *service) {
    return (struct front_end){begin, receive, finish, refuse, end, .service = service};
}
