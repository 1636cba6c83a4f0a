/* bounded_body.h: a request's body, gathered in memory that is leased from the budget. */
#pragma once

#include "src/base/budget.h"
#include "src/http/request.h"

/* The caller sets the first three. Zeroed, it takes no bytes. */
struct bounded_body {
    size_t bytes_max;
    struct budget *budget;
    size_t copies; /* How many times its size the handler may hold. */
    GString *bytes;
    struct lease lease;
};

MUST_USE bool bounded_body_expect(struct bounded_body *body, const struct http_request *request,
                                  struct error *err);
MUST_USE bool bounded_body_receive(struct bounded_body *body, struct slice bytes,
                                   struct error *err);
void bounded_body_release(struct bounded_body *body);
