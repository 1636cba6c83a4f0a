/* form_reply.h builds the reply that an upload form asks for in its success_action_* fields: a
 * redirect, or a status of 200, 201 or 204.
 *
 * Invariants: Any text from the form that goes into a header is escaped.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

enum {
    FORM_REDIRECT_BYTES_MAX = 4 * KIB
};

/* Checks that the reply can be built. Call it before anything is stored, so that the reply cannot
 * fail once the object exists. */
MUST_USE bool form_reply_check(struct slice fields, struct error *err);
/* Sets the reply, once the object has been stored. */
void form_reply(struct request *request, struct slice fields);
