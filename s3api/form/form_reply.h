/* form_reply.h: the answer that a form has asked for.
 * Invariants: Whatever of the form goes into a header is escaped. */
#pragma once

#include "s3api/core/request.h"

enum {
    FORM_REDIRECT_BYTES_MAX = 4 * KIB
};

/* Call before anything is stored, so that a stored object is always answered for. */
MUST_USE bool form_reply_check(struct slice fields, struct error *err);
/* For an object that has been stored. */
void form_reply(struct request *request, struct slice fields);
