/* bounded_body.h collects a request body of limited size, for a handler that needs all of it in
 * memory. The bytes wait in a spool while they arrive, and memory is leased from the budget only
 * once the body is complete.
 *
 * Threads: One thread at a time may use a body. */
#pragma once

#include "src/base/mem/spool.h"
#include "src/http/request.h"

/* The caller sets the first three fields. A zeroed struct accepts only an empty body. */
struct bounded_body {
    size_t bytes_max;
    struct budget *budget;
    size_t copies; /* How many times its size the handler may hold. */
    struct spool *spool;
    GString *bytes; /* Set by bounded_body_end. */
    struct lease lease;
};

/* A front end calls these four from its `begin`, `receive`, `finish` and `end`, in that order. */
MUST_USE bool bounded_body_expect(struct bounded_body *body, const struct http_request *request,
                                  struct error *err);
MUST_USE bool bounded_body_receive(struct bounded_body *body, struct slice bytes,
                                   struct error *err);
MUST_USE bool bounded_body_end(struct bounded_body *body, struct error *err);
void bounded_body_release(struct bounded_body *body);
