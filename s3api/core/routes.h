/* routes.h: which operation a request is.
 * Invariants: Matches are exact. A write with a parameter that its operation does not know is
 *             refused, so that it is never taken for a plainer one that destroys something. */
#pragma once

#include "s3api/core/handlers.h"
#include "src/iam/access/action.h"

enum target {
    ON_SERVICE,
    ON_BUCKET,
    ON_OBJECT,
};

struct route_shape {
    const char *method;
    enum target target;
    /* The query parameter that selects the operation, or "". "a&b" needs both, and comes before "a"
     * in the table. */
    const char *subresource;
    bool copies; /* It has x-amz-copy-source. */
};

/* What must be found before the guard can be asked about the route's action. */
enum reach {
    REACH_NOTHING, /* Anybody may: it reads and changes nothing. */
    REACH_SERVICE,
    REACH_BUCKET,
    REACH_OBJECT,
    REACH_UPLOAD,
    REACH_KEYS_IN_BODY, /* The handler asks, for each key. */
};

struct route {
    const char *name;
    struct route_shape shape;
    enum reach reach;
    enum action action;
    handler_fn *handle;
    handler_fn *begin;     /* NULL if the operation has no body. */
    const char *parameter; /* The one that a write may have beside its subresource, or NULL. */
    bool is_conditional;   /* A write that judges If-Match and the like. */
};

extern const struct route routes[];
extern const size_t route_count;

MUST_USE bool route_find(const struct http_request *request, enum target target,
                         const struct route **out, struct error *err);
