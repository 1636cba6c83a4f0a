/* form.h receives an upload by an HTML form (PostObject). While request->form is set, service.c
 * passes the whole body here and not to body.h.
 *
 * Invariants: The route admits anybody, so no byte of the file is kept until this module has
 * checked the signature and the form's policy, and the authorizer has allowed the write. Nothing is
 * committed unless the closing boundary has arrived.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

struct form;

MUST_USE bool form_receive(struct request *request, struct slice bytes, struct error *err);
/* Accepts NULL. */
void form_free(struct form *form);
