/* bounded_body.h: a request's body, which waits in a spool and gets its memory once it is whole. */
#pragma once

#include "src/base/mem/spool.h"
#include "src/http/request.h"

/* The caller sets the first three. Zeroed, it takes no bytes. */
struct bounded_body {
    size_t bytes_max;
    struct budget *budget;
    size_t copies; /* How many times its size the handler may hold. */
    struct spool *spool;
    GString *bytes; /* Set by bounded_body_end. */
    struct lease lease;
};

MUST_USE bool bounded_body_expect(struct bounded_body *body, const struct http_request *request,
                                  struct error *err);
MUST_USE bool bounded_body_receive(struct bounded_body *body, struct slice bytes,
                                   struct error *err);
MUST_USE bool bounded_body_end(struct bounded_body *body, struct error *err);
void bounded_body_release(struct bounded_body *body);
