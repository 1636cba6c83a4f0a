#include "src/apps/kv/service.h"

#include "src/apps/kv/call.h"
#include "src/http/sign/bearer.h"

enum {
    /* The bytes are held as the body, its message, the transaction and the Raft log entry. */
    BODY_COPIES = 4,
    /* The largest read needs this much. */
    REPLY_MEMORY_BYTES = 136 * MIB,
    REPLY_PATIENCE_MS = 5 * SECOND_MS,
};

/* clang-format off */
static const struct kv_route {
    const char *suffix; /* What follows the database's name and a slash. */
    uint64_t version_min;
    size_t body_bytes_max;
    bool may_be_eventual;
    kv_handler *handle;
} routes[] = {
    {"",              1, 4 * KIB,  false, kv_handle_metadata},
    {"snapshot_read", 1, 64 * KIB, true,  kv_handle_read},
    {"atomic_write",  1, 1 * MIB,  false, kv_handle_write},
    {"watch",         3, 32 * KIB, false, kv_handle_watch},
};

static const char *const outcome_names[KV_OUTCOMES] = {
    [KV_READ]         = "read",
    [KV_COMMITTED]    = "committed",
    [KV_CHECK_FAILED] = "check_failed",
    [KV_UNKNOWN]      = "unknown",
    [KV_REFUSED]      = "refused",
    [KV_FAILED]       = "failed",
};
/* clang-format on */

bool kv_call_peek(const struct kv_call *call, struct snapshot **out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct channel current;
    *out = cluster_peek(call->service->objects->cluster);
    return channel_find_again(*out, &call->database, &arena, &current, err);
}

bool kv_call_reply(struct kv_call *call, const ProtobufCMessage *message) {
    call->exchange->reply.status = 200;
    reply_header(call->exchange, "Content-Type", "application/x-protobuf");
    kv_pack(message, call->exchange->reply.body);
    return true;
}

static bool find_route(struct kv_call *call, struct slice *name, struct error *err) {
    struct slice suffix = slice_skip(call->exchange->request.path, 1);
    *name = slice_split(&suffix, '/');
    bool asks_for_eventual = slice_take_prefix(&suffix, "eventual/");
    for (const struct kv_route *route = routes; route < routes + G_N_ELEMENTS(routes) && name->len;
         route++) {
        if (!slice_equal(suffix, slice_of(route->suffix)))
            continue;
        call->route = route;
        call->is_eventual = asks_for_eventual && route->may_be_eventual;
        return slice_is(call->exchange->request.method, "POST") ||
               error_explain(err, ERR_METHOD_NOT_ALLOWED, "KV Connect has only POST requests.");
    }
    return error_explain(err, ERR_NO_SUCH_ROUTE, "A database's URL ends with its name.");
}

/* A client of version 1 sends no x-denokv-version header. */
static bool check_version(const struct kv_call *call, struct error *err) {
    struct slice text = http_header(&call->exchange->request, "x-denokv-version");
    uint64_t version;
    return !text.ptr ||
           (slice_to_number(text, 10, &version) && version >= call->route->version_min &&
            version <= KV_VERSION_MAX) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "This route needs a version of the protocol from %u to %d.",
                         (unsigned)call->route->version_min, KV_VERSION_MAX);
}

static bool admit_locally(struct kv_call *call, struct slice name, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(call->service->objects->cluster);
    if (!channel_find(snapshot, name, 0, call->arena, &call->database, err))
        return false;
    if (!call->database.record.is_database)
        return error_code(err, ERR_NO_SUCH_CHANNEL);
    return bearer_require(&call->exchange->request, call->database.record.token_hash, err);
}

/* An eventual read is admitted on this node's state, without a quorum. If that fails, the state may
 * be old, so the node catches up before it refuses the request. */
static bool admit(struct kv_call *call, struct slice name, struct error *err) {
    uint64_t index;
    return (call->is_eventual && admit_locally(call, name, err)) ||
           (cluster_catch_up(call->service->objects->cluster, &index, err) &&
            admit_locally(call, name, err));
}

static bool begin(struct exchange *exchange, struct error *err) {
    struct kv_call *call = arena_new(&exchange->request.arena, struct kv_call, 1);
    call->exchange = exchange;
    call->arena = &exchange->request.arena;
    call->service = exchange->service;
    exchange->state = call;
    if (!call->service->is_open)
        return error_code(err, ERR_NOT_READY);
    struct slice name;
    if (!find_route(call, &name, err) || !admit(call, name, err) || !check_version(call, err))
        return false;
    call->body = (struct bounded_body){call->route->body_bytes_max, call->service->objects->budget,
                                       .copies = BODY_COPIES};
    return bounded_body_expect(&call->body, &exchange->request, err);
}

static bool receive(struct exchange *exchange, struct slice bytes, struct error *err) {
    struct kv_call *call = exchange->state;
    return bounded_body_receive(&call->body, bytes, err);
}

static bool finish(struct exchange *exchange, struct error *err) {
    struct kv_call *call = exchange->state;
    bool succeeded = bounded_body_end(&call->body, err) && call->route->handle(call, err);
    bounded_body_release(&call->body);
    return succeeded;
}

static enum kv_outcome outcome_of(const struct error *err) {
    if (err->code == ERR_OUTCOME_UNKNOWN)
        return KV_UNKNOWN;
    /* These errors last, so they get a 4xx. After a 5xx, Deno would retry without end and show the
     * user nothing. */
    bool is_lasting = err->code == ERR_DISK_FULL || err->code == ERR_CORRUPT;
    return error_status(err) < 500 || is_lasting ? KV_REFUSED : KV_FAILED;
}

static void refuse(struct exchange *exchange, const struct error *err) {
    struct kv_service *service = exchange->service;
    enum kv_outcome outcome = outcome_of(err);
    service->outcomes[outcome]++;
    exchange->reply.status =
        outcome == KV_REFUSED && error_status(err) >= 500 ? 403 : error_status(err);
    reply_header(exchange, "Content-Type", "text/plain; charset=utf-8");
    reply_header(exchange, "X-Content-Type-Options", "nosniff");
    if (err->code == ERR_BAD_TOKEN)
        reply_header(exchange, "WWW-Authenticate", "Bearer");
    g_string_append(exchange->reply.body, err->code == ERR_NO_SUCH_CHANNEL
                                              ? "No database has this name."
                                              : error_message(err));
}

static void end(struct exchange *exchange) {
    struct kv_call *call = exchange->state;
    if (!call)
        return;
    bounded_body_release(&call->body);
    lease_release(&call->lease);
    kv_end_watch(call);
}

struct front_end kv_front_end(struct kv_service *service) {
    service->replies.limit = REPLY_MEMORY_BYTES;
    service->replies.patience_ms = REPLY_PATIENCE_MS;
    return (struct front_end){begin, receive, finish, refuse, end, .service = service};
}

void kv_write_metrics(const struct kv_service *service, GString *out) {
    metrics_family(out, "talus_kv_requests_total", "counter", "Requests to databases.");
    for (enum kv_outcome outcome = 0; outcome < KV_OUTCOMES; outcome++)
        metrics_sample(out, "talus_kv_requests_total", service->outcomes[outcome], "outcome=\"%s\"",
                       outcome_names[outcome]);
    metrics_gauge(out, "talus_kv_watches", "Open watches.", service->watches);
}
