#include "src/http/bounded_body.h"

static bool refuse(const struct bounded_body *body, struct error *err) {
    if (!body->bytes_max)
        return error_code(err, ERR_UNEXPECTED_CONTENT);
    return error_explain(err, ERR_BODY_TOO_LONG, "A request's body has at most %zu bytes.",
                         body->bytes_max);
}

bool bounded_body_expect(struct bounded_body *body, const struct http_request *request,
                         size_t bytes_max, struct budget *budget, size_t copies,
                         struct error *err) {
    body->bytes_max = bytes_max;
    if (request->declares_length && request->body_bytes > bytes_max)
        return refuse(body, err);
    size_t memory = copies * MIN(request->body_bytes, bytes_max);
    if (memory && !budget_lease(budget, memory, memory, &body->lease, err))
        return false;
    body->bytes = g_string_sized_new(request->declares_length ? request->body_bytes : 0);
    return true;
}

bool bounded_body_receive(struct bounded_body *body, struct slice bytes, struct error *err) {
    if (!body->bytes || bytes.len > body->bytes_max - body->bytes->len)
        return refuse(body, err);
    slice_append(body->bytes, bytes);
    return true;
}

void bounded_body_release(struct bounded_body *body) {
    if (body->bytes)
        g_string_free(g_steal_pointer(&body->bytes), TRUE);
    lease_release(&body->lease);
}
