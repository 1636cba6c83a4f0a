/* routes.h: the admin listener's requests, and what each needs. */
#pragma once

#include "src/admin/call.h"

/* Each needs all that the one before it does. */
enum admin_access {
    ALWAYS,
    ONCE_STARTED,
    WITH_ROOT_KEYS,
    WITH_SIGNED_BODY,
};

struct admin_route {
    const char *method;
    const char *path; /* If it ends in a second slash, a name follows. */
    enum admin_access access;
    admin_handler *handle;
};

/* NULL if there is none. */
const struct admin_route *admin_route_find(const struct http_request *request, struct slice *name);
