/* authenticate.h verifies the SigV4 or SigV2 signature of a request, and so finds out who has sent
 * it.
 *
 * Invariants: A request is anonymous only if it has no part of a signature, or if it is a CORS
 * preflight.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/routes.h"
#include "src/iam/sessions/last_use.h"
#include "src/iam/users/user.h"

/* Sets request->caller, who may be anonymous, and starts request->payload. It needs request->view
 * to be open. */
MUST_USE bool authenticate(struct request *request, enum target target, struct error *err);
/* The same for a call of IAM or STS, which must have a SigV4 signature over this body. It sets
 * *source_secret to the secret of the caller's lasting key, or of the one that began its session.
 */
MUST_USE bool authenticate_call(struct request *request, enum aws_service service,
                                struct slice body, struct slice *source_secret, struct error *err);
/* Finds the holder of an access key in request->view. The session's token may be absent. */
MUST_USE bool authenticate_find_key(struct request *request, struct slice access_key,
                                    struct slice token, struct key_holder *out, struct error *err);
/* Records the use of the caller's key or role, if there is a caller. */
void authenticate_note_use(const struct request *request, enum aws_service service);
