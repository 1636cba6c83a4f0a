/* authenticate.h: who has sent a request.
 * Invariants: A request is anonymous only if it has no part of a signature. A preflight is too. */
#pragma once

#include "s3api/core/routes.h"
#include "src/iam/users/user.h"

/* Sets the caller, who may be anonymous, and begins the payload. It needs the view. */
MUST_USE bool authenticate(struct request *request, enum target target, struct error *err);
/* Who holds this key: the root user, or one of the view's. */
MUST_USE bool authenticate_find_key(struct request *request, struct slice access_key,
                                    struct key_holder *out, struct error *err);
