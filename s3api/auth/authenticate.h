/* authenticate.h verifies the SigV4 or SigV2 signature of a request, and so finds out who has sent
 * it.
 *
 * Invariants: A request is anonymous only if it has no part of a signature, or if it is a CORS
 * preflight.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/routes.h"
#include "src/iam/users/user.h"

/* Sets request->caller, who may be anonymous, and starts request->payload. It needs request->view
 * to be open. */
MUST_USE bool authenticate(struct request *request, enum target target, struct error *err);
/* Finds the holder of an access key: the root user, or a user in request->view. */
MUST_USE bool authenticate_find_key(struct request *request, struct slice access_key,
                                    struct key_holder *out, struct error *err);
