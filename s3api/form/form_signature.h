/* form_signature.h: who has signed a form's policy.
 * Invariants: A form with any part of a signature needs all of it, and a policy.
 *             A form with none is anonymous, even if the request that carries it is signed. */
#pragma once

#include "s3api/core/request.h"

/* Sets the caller. `fields` is from form_fields_settle. It needs the view. */
MUST_USE bool form_authenticate(struct request *request, struct slice fields, struct error *err);
