#include "s3api/core/service.h"

#include "gc/client_load.h"
#include "s3api/auth/authenticate.h"
#include "s3api/auth/target.h"
#include "s3api/bucket/cors.h"
#include "s3api/core/body.h"
#include "s3api/core/error_reply.h"
#include "s3api/core/other_services.h"
#include "s3api/core/routes.h"
#include "s3api/core/unsupported.h"
#include "s3api/form/form.h"
#include "s3api/xml/xml_write.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/text.h"
#include "src/http/early_reply.h"
#include "src/object/audited.h"

enum {
    /* A longer reply is counted against the memory for replies until its client has read it. */
    FREE_REPLY_BYTES = 256 * KIB,
    REPLY_MEMORY_BYTES = 64 * MIB,
    OPEN_TIMEOUT_MS = 3000,
    OPEN_POLL_MS = 10,
    /* A commit times out sooner than this, so an outage is still reported by its own HTTP status
     * and not inside an early 200. */
    EARLY_REPLY_AFTER_MS = 10 * SECOND_MS,
    /* An early reply cannot carry the new version id, so a request that makes a version waits
     * longer. This is still less than the shortest timeout of the SDKs. */
    VERSIONED_EARLY_REPLY_AFTER_MS = 20 * SECOND_MS,
};

/* The part of Host before the domain, or absent. */
static struct slice bucket_in_host(struct http_request *http, const char *domain) {
    struct slice authority = http_header(http, "host");
    struct slice host = slice_split(&authority, ':');
    size_t suffix_len = strlen(".") + strlen(domain);
    if (host.len <= suffix_len)
        return NO_SLICE;
    struct slice suffix = slice_skip(host, host.len - suffix_len);
    if (!slice_take_prefix(&suffix, ".") || !slice_is_any_case(suffix, domain))
        return NO_SLICE;
    g_autofree char *name = g_ascii_strdown(host.ptr, (gssize)(host.len - suffix_len));
    return arena_copy(&http->arena, slice_of(name));
}

static bool read_plus_as_space(struct http_request *http, struct error *err) {
    return !strchr(http->raw_path.ptr, '+') ||
           uri_unescape_plus(&http->arena, http->raw_path, &http->path) ||
           error_code(err, ERR_INVALID_URI);
}

static enum target read_name(struct request *request, const char *domain) {
    struct slice path = slice_skip(request->http->path, 1);
    struct slice bucket = domain ? bucket_in_host(request->http, domain) : NO_SLICE;
    if (!bucket.ptr)
        bucket = slice_split(&path, '/');
    request->name = (struct object_name){.bucket = bucket, .key = path};
    if (path.len)
        return ON_OBJECT;
    return bucket.len ? ON_BUCKET : ON_SERVICE;
}

bool s3_wait_until_open(struct request *request, struct error *err) {
    const struct s3_service *service = request->service;
    for (int waited_ms = 0; !service->is_open; waited_ms += OPEN_POLL_MS) {
        if (waited_ms >= OPEN_TIMEOUT_MS)
            return error_code(err, ERR_NOT_READY);
        clock_sleep(OPEN_POLL_MS);
    }
    request->objects = audited_as(service->objects, request->actor, request->arena);
    return true;
}

/* Only for these three operations do clients look for an error in the body of a 200. */
static bool may_answer_early(const struct route *route) {
    return route->handle == handle_copy_object || route->handle == handle_upload_part_copy ||
           route->handle == handle_complete_upload;
}

static bool begin(struct exchange *exchange, struct error *err) {
    const struct s3_service *service = exchange->service;
    struct request *request = arena_new(&exchange->request.arena, struct request, 1);
    exchange->state = request;
    request_init(request, exchange);
    if (!read_plus_as_space(request->http, err))
        return false;
    enum target target = read_name(request, service->domain);
    if (!s3_wait_until_open(request, err) || !target_find_bucket(request, err) ||
        !cors_keep_headers(request, err) || !other_services_refuse(request, err))
        return false;
    client_load_count_step(request->objects->cluster);
    bool is_authentic = authenticate(request, target, err);
    /* The route is looked up even if authentication has failed, so that the metrics count the
     * refusal under its operation. */
    struct error ignored;
    bool is_routed =
        route_find(request->http, target, &request->route, is_authentic ? err : &ignored);
    if (!is_authentic || !is_routed)
        return false;
    /* A public bucket is not served on the admin listener, whose network may be more trusted. */
    if (service->is_for_console && !request->caller.user.ptr)
        return error_explain(err, ERR_ACCESS_DENIED, "The console needs a signature.");
    if (service->read_only && !http_is_read(request->http) &&
        request->route->authz != AUTHZ_NOTHING)
        return error_code(err, ERR_READ_ONLY);
    if (!refuse_unsupported(request, err) || !target_admit(request, err) ||
        (request->route->begin && !request->route->begin(request, err)))
        return false;
    exchange->may_be_slow = may_answer_early(request->route) && !service->is_for_console;
    /* An open view would hold garbage collection back for as long as the body takes to arrive. */
    if (request->route->begin)
        read_view_close(&request->view);
    else
        head_narrow_view(&request->view, &request->head, 0, request->head.manifest.size,
                         request->arena);
    return true;
}

static bool receive(struct exchange *exchange, struct slice bytes, struct error *err) {
    struct request *request = exchange->state;
    client_load_count_step(request->objects->cluster);
    request_metrics_count_bytes(request->service->request_metrics, bytes.len, 0);
    return request->form ? form_receive(request, bytes, err) : body_receive(request, bytes, err);
}

void s3_allow_early_reply(struct request *request) {
    struct exchange *exchange = request->exchange;
    bool makes_version = request->bucket.record.versioning == VERSIONING_ENABLED &&
                         request->route->handle != handle_upload_part_copy;
    /* The headers added here are for the early reply alone, and are removed again below. The real
     * reply gets its own when the handler ends. */
    guint own_count = exchange->reply.headers->len;
    reply_header(exchange, "Content-Type", "application/xml");
    reply_add_kept_headers(request);
    early_reply_allow(exchange,
                      makes_version ? VERSIONED_EARLY_REPLY_AFTER_MS : EARLY_REPLY_AFTER_MS,
                      XML_DECLARATION);
    g_array_set_size(exchange->reply.headers, own_count);
}

/* Charges a long reply to the memory for replies. A write is exempt, because it has already
 * happened and must be answered. Its reply only echoes its document, whose lease the request still
 * has. */
static bool lease_for_reply(struct request *request, struct s3_service *service,
                            struct error *err) {
    size_t size = request->exchange->reply.body->len;
    if (size <= MAX(FREE_REPLY_BYTES, request->lease.size) || !http_is_read(request->http))
        return true;
    return budget_lease(&service->replies, size, size, &request->lease, err) ||
           error_explain(err, ERR_SLOW_DOWN, "Too many long listings are waiting to be read.");
}

static bool finish(struct exchange *exchange, struct error *err) {
    struct request *request = exchange->state;
    reply_header(exchange, "x-amz-request-id", exchange->id);
    if (!http_is_read(request->http))
        request_name_actor(request, request->route->name);
    if ((!request->form && !body_end(request, err)) || !request->route->handle(request, err))
        return false;
    /* These are closed now, so that a client that reads its answer slowly holds up nothing else. */
    attempt_close(g_steal_pointer(&request->attempt));
    if (!request->unsent.len) {
        reader_close(g_steal_pointer(&request->reader));
        read_view_close(&request->view);
    }
    reply_add_kept_headers(request);
    if (request->service->is_for_console)
        reply_make_inert(exchange);
    return lease_for_reply(request, exchange->service, err);
}

static void refuse(struct exchange *exchange, const struct error *err) {
    if (exchange->state) {
        request_release(exchange->state);
        reply_add_kept_headers(exchange->state);
    }
    error_reply(exchange, exchange->state, err);
    if (((const struct s3_service *)exchange->service)->is_for_console)
        reply_make_inert(exchange);
}

/* The query is left out of the log, because it may hold a signature that is still valid. */
static void log_request(struct request *request, uint64_t duration_us) {
    const struct s3_service *service = request->service;
    struct exchange *exchange = request->exchange;
    if (!service->logs_requests && (!service->is_for_console || http_is_read(request->http)))
        return;
    struct slice user = request->caller.user.ptr ? request->caller.user : SLICE("nobody");
    log_request_info(exchange->id, "%s: %s %s by %.*s from %s: status %u in %.1f ms",
                     service->is_for_console ? "console" : "s3",
                     request->route ? request->route->name : request->http->method.ptr,
                     request->http->raw_path.ptr, SLICE_ARGS(user),
                     exchange_client_address(exchange), exchange->reply.status,
                     (double)duration_us / 1000);
}

static void end(struct exchange *exchange) {
    const struct s3_service *service = exchange->service;
    struct request *request = exchange->state;
    uint64_t duration_us = (uint64_t)(g_get_monotonic_time() - exchange->began_us);
    if (request) {
        request_release(request);
        log_request(request, duration_us);
    }
    if (request && request->kept_headers)
        g_string_free(request->kept_headers, TRUE);
    request_metrics_count(service->request_metrics, request ? request->route : NULL,
                          exchange->reply.status, duration_us);
    request_metrics_count_bytes(service->request_metrics, 0, exchange->reply.body->len);
}

static const struct front_end *divert(struct exchange *exchange) {
    const struct s3_service *service = exchange->service;
    if (service->identities.begin && other_services_is_identity_call(&exchange->request))
        return &service->identities;
    return service->health.begin && other_services_is_health_check(&exchange->request)
               ? &service->health
               : NULL;
}

struct front_end s3_front_end(struct s3_service *service) {
    xml_init();
    service->replies.limit = REPLY_MEMORY_BYTES;
    return (struct front_end){begin, receive, finish, refuse, end, service, .divert = divert};
}
