/* form_signature.h verifies the SigV4 or SigV2 signature on the policy of an upload form, and so
 * finds out who the caller is.
 *
 * Invariants: A form with any part of a signature needs the whole signature and a policy. A form
 * without a signature is anonymous, even if the request that carries it is signed.
 *
 * Threads: Only the thread that is serving a request may pass it to this function. */
#pragma once

#include "s3api/core/request.h"

/* Sets request->caller. `fields` is from form_fields_normalize. It needs request->view to be open.
 */
MUST_USE bool form_authenticate(struct request *request, struct slice fields, struct error *err);
