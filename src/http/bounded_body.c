#include "src/http/bounded_body.h"

enum {
    UNLEASED_BYTES = 4 * KIB
};

static bool refuse(const struct bounded_body *body, struct error *err) {
    if (!body->bytes_max)
        return error_code(err, ERR_UNEXPECTED_CONTENT);
    return error_explain(err, ERR_BODY_TOO_LONG, "A request's body has at most %zu bytes.",
                         body->bytes_max);
}

static bool lease(struct bounded_body *body, size_t bytes, struct error *err) {
    size_t memory = body->copies * bytes;
    return bytes <= UNLEASED_BYTES || body->lease.size ||
           budget_lease(body->budget, memory, memory, &body->lease, err);
}

bool bounded_body_expect(struct bounded_body *body, const struct http_request *request,
                         struct error *err) {
    size_t declared_bytes = request->declares_length ? request->body_bytes : 0;
    if (declared_bytes > body->bytes_max)
        return refuse(body, err);
    if (!lease(body, declared_bytes, err))
        return false;
    body->bytes = g_string_sized_new(declared_bytes);
    return true;
}

bool bounded_body_receive(struct bounded_body *body, struct slice bytes, struct error *err) {
    if (!body->bytes || bytes.len > body->bytes_max - body->bytes->len)
        return refuse(body, err);
    if (body->bytes->len + bytes.len > UNLEASED_BYTES && !lease(body, body->bytes_max, err))
        return false;
    slice_append(body->bytes, bytes);
    return true;
}

void bounded_body_release(struct bounded_body *body) {
    if (body->bytes)
        g_string_free(g_steal_pointer(&body->bytes), TRUE);
    lease_release(&body->lease);
}
