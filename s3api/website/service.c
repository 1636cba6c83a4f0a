#include "s3api/website/service.h"

#include "gc/client_load.h"
#include "s3api/bucket/cors.h"
#include "s3api/core/routes.h"
#include "s3api/object/encryption_headers.h"
#include "s3api/website/error_page.h"
#include "s3api/website/page.h"
#include "src/base/log.h"
#include "src/base/text.h"

enum {
    /* The memory for the large blocks of downloads. Once it is taken, they use small ones. */
    REPLY_MEMORY_BYTES = 16 * MIB
};

static bool begin(struct exchange *exchange, struct error *err) {
    struct request *request = arena_new(&exchange->request.arena, struct request, 1);
    struct http_request *http = &exchange->request;
    exchange->state = request;
    request_init(request, exchange);
    /* A customer's key is wiped while its header can still be found. */
    encryption_wipe(request);
    http_drop_headers(http, "x-amz-");
    if (!http_is_read(http) && !slice_is(http->method, "OPTIONS"))
        return error_code(err, ERR_METHOD_NOT_ALLOWED);
    return route_find(http, ON_OBJECT, &request->route, err) && s3_wait_until_open(request, err);
}

static bool receive(struct exchange *exchange G_GNUC_UNUSED, struct slice bytes G_GNUC_UNUSED,
                    struct error *err) {
    return error_code(err, ERR_UNEXPECTED_CONTENT);
}

static bool read_url(struct request *request, struct site_url *out, struct error *err) {
    const struct http_request *http = request->http;
    *out = (struct site_url){.is_secure = request_is_secure(request),
                             .host = http_header(http, "host"),
                             .raw_path = http->raw_path,
                             .raw_query = http->raw_query};
    if (!location_is_host(out->host))
        return error_explain(err, ERR_BAD_REQUEST, "The Host header must name the site.");
    return uri_unescape_plus(request->arena, slice_skip(http->raw_path, 1), &out->key) ||
           error_code(err, ERR_INVALID_URI);
}

/* Returns the host in lower case, without its port and the dot that may end it. */
static struct slice host_name(struct arena *arena, struct slice host) {
    struct slice name = slice_split(&host, ':');
    if (name.len && name.ptr[name.len - 1] == '.')
        name.len--;
    g_autofree char *lower = g_ascii_strdown(name.ptr, (gssize)name.len);
    return arena_copy(arena, slice_of(lower));
}

static bool find_named(struct request *request, struct slice name, struct error *err) {
    request->name.bucket = name;
    if (!bucket_find(request->view.snapshot, name, request->arena, &request->bucket, err))
        return false;
    request->name.generation = request->bucket.record.generation;
    return true;
}

static bool find_bucket(struct request *request, struct slice host, struct error *err) {
    struct slice name = host_name(request->arena, host);
    if (find_named(request, name, err))
        return true;
    return err->code == ERR_NO_SUCH_BUCKET && find_named(request, slice_split(&name, '.'), err);
}

static bool finish(struct exchange *exchange, struct error *err) {
    struct request *request = exchange->state;
    struct site_url url;
    client_load_count_step(request->objects->cluster);
    if (!read_url(request, &url, err) || !read_view_open(&request->view, request->objects, err) ||
        !find_bucket(request, url.host, err) || !cors_keep_headers(request, err))
        return false;
    if (!(http_is_read(request->http) ? page_serve(request, &url, err)
                                      : request->route->handle(request, err)))
        return false;
    /* These are closed now, so that a client that reads its answer slowly holds up nothing else. */
    if (!request->unsent.len) {
        reader_close(g_steal_pointer(&request->reader));
        read_view_close(&request->view);
    }
    reply_header(exchange, "x-amz-request-id", exchange->id);
    reply_add_kept_headers(request);
    return true;
}

static void refuse(struct exchange *exchange, const struct error *err) {
    if (exchange->state) {
        request_release(exchange->state);
        reply_add_kept_headers(exchange->state);
    }
    reply_header(exchange, "x-amz-request-id", exchange->id);
    error_page_reply(exchange, exchange->state, err);
}

static void log_request(struct request *request, uint64_t duration_us) {
    struct exchange *exchange = request->exchange;
    log_request_info(exchange->id, "website: %s %.*s%s from %s: status %u in %.1f ms",
                     request->http->method.ptr, SLICE_ARGS(request->name.bucket),
                     request->http->raw_path.ptr, exchange_client_address(exchange),
                     exchange->reply.status, (double)duration_us / 1000);
}

static void end(struct exchange *exchange) {
    const struct s3_service *service = exchange->service;
    struct request *request = exchange->state;
    uint64_t duration_us = (uint64_t)(g_get_monotonic_time() - exchange->began_us);
    if (request)
        request_release(request);
    if (request && service->logs_requests)
        log_request(request, duration_us);
    if (request && request->kept_headers)
        g_string_free(request->kept_headers, TRUE);
    request_metrics_count_visit(service->request_metrics, exchange->reply.status, duration_us);
    request_metrics_count_bytes(service->request_metrics, 0, exchange->reply.body->len);
}

struct front_end website_front_end(struct s3_service *service) {
    service->replies.limit = REPLY_MEMORY_BYTES;
    return (struct front_end){begin, receive, finish, refuse, end, service, .ignores_query = true};
}
