#include "src/admin/service.h"

#include "src/admin/call_actor.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/store_damage.h"
#include "src/admin/routes.h"
#include "src/backup/state.h"
#include "src/base/clock.h"
#include "src/base/log.h"

#define CONSOLE_S3_PREFIX "/console/s3"

static bool refuse_long_body(const struct admin_state *state, struct error *err) {
    return error_explain(err, ERR_BODY_TOO_LONG, "This admin request's body has at most %zu bytes.",
                         state->body_max);
}

static bool begin(struct exchange *exchange, struct error *err) {
    struct http_request *http = &exchange->request;
    struct slice name;
    const struct admin_route *route = admin_route_find(http, &name);
    struct admin_state *state = arena_new(&http->arena, struct admin_state, 1);
    bool is_long = route && route->access == WITH_LONG_BODY;
    state->body_max = is_long ? ADMIN_LONG_BODY_BYTES_MAX : ADMIN_BODY_BYTES_MAX;
    state->body = arena_alloc(&http->arena, state->body_max);
    exchange->state = state;
    return !http->declares_length || http->body_bytes <= state->body_max ||
           refuse_long_body(state, err);
}

static bool receive(struct exchange *exchange, struct slice bytes, struct error *err) {
    struct admin_state *state = exchange->state;
    if (bytes.len > state->body_max - state->body_len)
        return refuse_long_body(state, err);
    memcpy(state->body + state->body_len, bytes.ptr, bytes.len);
    state->body_len += bytes.len;
    return true;
}

static bool authenticate(const struct admin_service *service, struct http_request *http,
                         struct slice body, struct error *err) {
    struct sha256 digest = sha256_of(body);
    struct sha256_text hash = sha256_hex(&digest);
    /* For any service but S3, clients sign the body's hash without sending it. */
    if (body.len && !http_header(http, "x-amz-content-sha256").ptr) {
        http_add_header(http, SLICE("x-amz-content-sha256"), slice_of(hash.text));
        if (!http_finish_headers(http, err))
            return false;
    }
    struct signature_chain chain;
    if (!sigv4_verify(http, &service->root, ADMIN_SIGNING_SERVICE, clock_wall_ms(), &chain, err))
        return false;
    return slice_is_any_case(chain.payload_hash, hash.text) ||
           (!body.len && slice_is(chain.payload_hash, UNSIGNED_PAYLOAD)) ||
           error_explain(err, ERR_SHA256_MISMATCH, "The signature does not cover this body.");
}

/* The error gives only a position, since Jansson's own message would quote the text, which may hold
 * a secret. */
static bool parse_body(const struct admin_route *route, struct slice body, json_t **out,
                       struct error *err) {
    if (route->access < WITH_SIGNED_BODY && route->handle != admin_finish_sign_on)
        return !body.len || error_explain(err, ERR_UNEXPECTED_CONTENT, "This request has no body.");
    slice_take_prefix(&body, "\xef\xbb\xbf");
    json_error_t failure;
    *out = json_loadb(body.ptr, body.len, JSON_REJECT_DUPLICATES, &failure);
    return json_is_object(*out) ||
           error_explain(err, ERR_INVALID_REQUEST,
                         "The body is not a JSON object with each field once: see byte %d.",
                         failure.position);
}

/* Refuses a request whose `node` parameter names another node. An operator who runs several nodes
 * may have the address and the keys of the wrong one in the environment. */
static bool check_node(const struct admin_call *call, struct error *err) {
    struct slice wanted = http_query(&call->exchange->request, "node");
    uint64_t id;
    if (wanted.ptr &&
        (!slice_to_number(wanted, 16, &id) || id != cluster_node_id(call->node->objects->cluster)))
        return error_explain(err, ERR_PRECONDITION,
                             "The node at this address is not the one of that data folder.");
    return true;
}

/* Backup requests do not count: they change nothing on a read-only node, and are the best way to
 * rescue its data. Nor does a search or a sign-on, which is a POST only for the sake of its body.
 */
static bool changes_the_node(const struct http_request *http) {
    return !http_is_read(http) && !slice_starts_with(http->path, SLICE("/admin/backup/")) &&
           !slice_is(http->path, "/admin/audit/search") &&
           !slice_is(http->path, "/console/sign-on");
}

/* The status also answers while the node starts. Three more routes answer while it is closed for a
 * rebuild, so that they can report the damaged store. */
static bool answers_without_node(const struct admin_route *route) {
    bool tells_of_damage = route->handle == admin_ready || route->handle == admin_metrics ||
                           route->handle == admin_damage;
    return route->access == ALWAYS || route->handle == admin_status ||
           (tells_of_damage && store_damage_is_known());
}

static bool admit(struct admin_call *call, const struct admin_route *route, struct error *err) {
    struct http_request *http = &call->exchange->request;
    const struct admin_state *state = call->exchange->state;
    struct slice body = slice_at(state->body, state->body_len);
    if ((!route || route->access >= WITH_ROOT_KEYS) &&
        !authenticate(call->service, http, body, err))
        return false;
    if (!route)
        return error_code(err, ERR_NO_SUCH_ROUTE);
    if (!call->node && !answers_without_node(route))
        return store_damage_require_none(err) && error_code(err, ERR_NOT_READY);
    if (call->service->read_only && changes_the_node(http))
        return error_code(err, ERR_READ_ONLY);
    return (!call->node || check_node(call, err)) && parse_body(route, body, &call->fields, err);
}

static bool finish(struct exchange *exchange, struct error *err) {
    const struct admin_service *service = exchange->service;
    struct admin_call call = {.exchange = exchange, .service = service, .node = service->node};
    const struct admin_route *route = admin_route_find(&exchange->request, &call.name);
    bool is_admitted = admit(&call, route, err);
    json_auto_t *fields G_GNUC_UNUSED = call.fields;
    if (is_admitted && route->access >= WITH_ROOT_KEYS && !http_is_read(&exchange->request))
        call_actor_attach(&call, route);
    if (is_admitted)
        return route->handle(&call, err);
    /* The name in the path is not logged, since a stranger could make it very long. */
    if (route && route->access >= WITH_ROOT_KEYS)
        log_line("warning", exchange->id, "admin: %s %s from %s is refused: %s", route->method,
                 route->path, exchange_client_address(exchange), error_name(err));
    return false;
}

static void refuse(struct exchange *exchange, const struct error *err) {
    admin_reply_json(exchange, json_pack("{ss ss ss}", "code", error_name(err), "message",
                                         error_message(err), "request_id", exchange->id));
    exchange->reply.status = error_status(err);
}

static void end(struct exchange *exchange) {
    const struct admin_state *state = exchange->state;
    if (state)
        state_writer_free(state->writer);
}

/* Hands the console's requests for objects to the S3 front end. They are ordinary S3 requests below
 * a prefix, which the signature does not cover. */
static const struct front_end *divert(struct exchange *exchange) {
    const struct admin_service *service = exchange->service;
    struct http_request *http = &exchange->request;
    if (!slice_starts_with(http->raw_path, SLICE(CONSOLE_S3_PREFIX "/")))
        return NULL;
    slice_take_prefix(&http->raw_path, CONSOLE_S3_PREFIX);
    slice_take_prefix(&http->path, CONSOLE_S3_PREFIX);
    return &service->console_s3;
}

struct front_end admin_front_end(struct admin_service *service) {
    return (struct front_end){begin, receive, finish, refuse, end, service, .divert = divert};
}
