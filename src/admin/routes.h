/* routes.h maps an admin request's method and path to its handler, and says what access the request
 * needs.
 *
 * Threads: The table is constant, so any thread may search it. */
#pragma once

#include "src/admin/call.h"

/* What a route requires. Each level includes the requirements of those before it. */
enum admin_access {
    ALWAYS,
    ONCE_STARTED,
    WITH_ROOT_KEYS,
    WITH_SIGNED_BODY,
    WITH_LONG_BODY, /* The body may have up to ADMIN_LONG_BODY_BYTES_MAX. */
};

struct admin_route {
    const char *method;
    const char *path; /* If it ends in a slash and is not "/", a name follows. */
    enum admin_access access;
    admin_handler *handle;
};

/* Returns NULL if no route matches. Sets *name to the part of the path after the route's own. */
const struct admin_route *admin_route_find(const struct http_request *request, struct slice *name);
