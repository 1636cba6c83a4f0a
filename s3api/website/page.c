#include "s3api/website/page.h"

#include "keys/records/labels.h"
#include "s3api/auth/target.h"
#include "s3api/core/handlers.h"
#include "s3api/object/encryption_headers.h"
#include "s3api/website/error_page.h"
#include "src/base/log.h"

static bool redirect(struct request *request, unsigned status, const char *location) {
    reply_header(request->exchange, "Location", location);
    return reply_status(request, status);
}

static bool follow_rule(struct request *request, const struct site_url *url,
                        const struct website_rule *rule) {
    return redirect(request, rule->status ? rule->status : 301,
                    location_of_rule(request->arena, url, rule));
}

/* A delete marker's headers are dropped, since the reply may come to be about another key. */
static bool admit(struct request *request, struct slice key, struct error *err) {
    size_t kept_bytes = request->kept_headers ? request->kept_headers->len : 0;
    request->name.key = key;
    bool is_admitted = target_admit(request, err);
    if (request->kept_headers)
        g_string_truncate(request->kept_headers, kept_bytes);
    return is_admitted;
}

static bool send_object(struct request *request, struct slice key, struct error *err) {
    if (!admit(request, key, err))
        return false;
    struct slice target = label_redirect(&request->head.manifest.attributes);
    /* S3 shows no header of an object under SSE-C without its key, so nor does a redirect. */
    if (target.ptr)
        return encryption_unlock_object(request, err) &&
               redirect(request, 301, location_of_object(request->arena, target));
    if (handle_get_object(request, err))
        return true;
    reader_close(g_steal_pointer(&request->reader));
    reply_clear(request->exchange);
    return false;
}

static bool is_folder(struct slice key) {
    return key.len == 0 || key.ptr[key.len - 1] == '/';
}

static bool is_fault(const struct error *err) {
    return error_status(err) >= 500;
}

/* The probe follows a refusal as it follows a 404, or it would tell whether a private key exists.
 * It fails only by the server's fault. */
static bool probe_index(struct request *request, const struct website *site, struct slice key,
                        bool *has_index, struct error *err) {
    struct error failure;
    struct slice folder = arena_join(request->arena, key, SLICE("/"));
    *has_index = admit(request, arena_join(request->arena, folder, site->index), &failure);
    request->name.key = key;
    if (*has_index || !is_fault(&failure))
        return true;
    *err = failure;
    return false;
}

static bool send_page(struct request *request, const struct website *site,
                      const struct site_url *url, struct error *err) {
    if (is_folder(url->key))
        return send_object(request, arena_join(request->arena, url->key, site->index), err);
    if (send_object(request, url->key, err))
        return true;
    bool has_index = false;
    return (err->code == ERR_NO_SUCH_KEY || err->code == ERR_ACCESS_DENIED) &&
           probe_index(request, site, url->key, &has_index, err) && has_index &&
           redirect(request, 302, location_of_folder(request->arena, url));
}

/* A failed condition or range is an answer for a program, about an object that it may read. */
static bool calls_for_document(const struct error *err) {
    return !is_fault(err) && err->code != ERR_PRECONDITION && err->code != ERR_INVALID_RANGE;
}

/* If the document is missing or private, `err` stays as it is and says nothing of that. */
static bool send_error_document(struct request *request, struct slice key, struct error *err) {
    struct slice wanted_key = request->name.key;
    struct error failure;
    /* The conditions and the range were meant for the page that has failed. */
    http_drop_headers(request->http, "if-");
    http_drop_headers(request->http, "range");
    if (!send_object(request, key, &failure)) {
        request->name.key = wanted_key;
        if (is_fault(&failure))
            *err = failure;
        return false;
    }
    if (request->exchange->reply.status == 200)
        error_page_mark(request->exchange, err);
    return true;
}

bool page_serve(struct request *request, const struct site_url *url, struct error *err) {
    struct website site;
    if (!website_read(request->view.snapshot, &request->bucket, request->arena, &site, err))
        return false;
    const struct website_rule *rule = website_find_rule(&site, url->key, 0);
    if (rule)
        return follow_rule(request, url, rule);
    if (send_page(request, &site, url, err))
        return true;
    rule = website_find_rule(&site, url->key, error_status(err));
    if (rule && is_fault(err))
        log_request_error(request->exchange->id, "%s %s is redirected: %s",
                          request->http->method.ptr, url->raw_path.ptr, err->cause);
    if (rule)
        return follow_rule(request, url, rule);
    return site.error_key.ptr && calls_for_document(err) &&
           send_error_document(request, site.error_key, err);
}
