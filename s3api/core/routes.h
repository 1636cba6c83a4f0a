/* routes.h maps a request to its S3 operation. Each operation is one row of the route table, which
 * gives its method and subresource, the permission that it needs, and its handler.
 *
 * Invariants: Matches are exact. A write with a parameter that its operation does not know is
 * refused, so that it is never mistaken for a simpler operation that destroys something.
 *
 * Threads: The table is constant, so any thread may use it. */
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
    /* The query parameter that selects the operation, or "". "a&b" needs both parameters, and must
     * come before "a" in the table. */
    const char *subresource;
    bool copies; /* The request has x-amz-copy-source. */
};

/* What target_admit must look up before it can authorize the route's action. */
enum authz_level {
    AUTHZ_NOTHING, /* Open to anybody: it changes nothing and reads no object. */
    AUTHZ_SERVICE,
    AUTHZ_BUCKET,
    AUTHZ_OBJECT,
    AUTHZ_UPLOAD,
    AUTHZ_KEYS_IN_BODY, /* The handler authorizes each key that the body names. */
};

struct route {
    const char *name;
    struct route_shape shape;
    enum authz_level authz;
    enum action action;
    handler_fn *handle;
    handler_fn *begin;     /* NULL if the operation has no body. */
    const char *parameter; /* The one parameter a write may have beside its subresource, or NULL. */
    bool is_conditional;   /* It is a write that honours If-Match and the like. */
};

extern const struct route routes[];
extern const size_t route_count;

MUST_USE bool route_find(const struct http_request *request, enum target target,
                         const struct route **out, struct error *err);
