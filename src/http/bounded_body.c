#include "src/http/bounded_body.h"

static bool refuse(const struct bounded_body *body, struct error *err) {
    if (!body->bytes_max)
        return error_code(err, ERR_UNEXPECTED_CONTENT);
    return error_explain(err, ERR_BODY_TOO_LONG, "A request's body has at most %zu bytes.",
                         body->bytes_max);
}

bool bounded_body_expect(struct bounded_body *body, const struct http_request *request,
                         struct error *err) {
    if (request->declares_length && request->body_bytes > body->bytes_max)
        return refuse(body, err);
    body->spool = spool_new(body->budget);
    return true;
}

bool bounded_body_receive(struct bounded_body *body, struct slice bytes, struct error *err) {
    if (!body->spool || bytes.len > body->bytes_max - spool_size(body->spool))
        return refuse(body, err);
    return spool_append(body->spool, bytes, body->bytes_max, err);
}

bool bounded_body_end(struct bounded_body *body, struct error *err) {
    return !body->spool || spool_take_string(body->spool, body->copies * spool_size(body->spool),
                                             &body->bytes, &body->lease, err);
}

void bounded_body_release(struct bounded_body *body) {
    g_clear_pointer(&body->spool, spool_free);
    if (body->bytes)
        g_string_free(g_steal_pointer(&body->bytes), TRUE);
    lease_release(&body->lease);
}
