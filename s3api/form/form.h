/* form.h: an upload by an HTML form. While request->form is set, it takes the whole body.
 * Invariants: The route admits anybody, so no byte of the file is kept before the signature, the
 *             policy and the guard have allowed it here.
 *             Nothing is committed unless the closing boundary has arrived. */
#pragma once

#include "s3api/core/request.h"

struct form;

MUST_USE bool form_receive(struct request *request, struct slice bytes, struct error *err);
/* Accepts NULL. */
void form_free(struct form *form);
