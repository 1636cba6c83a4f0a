/* unsupported.h: refuses the headers that ask for what Talus does not do.
 * Invariants: No request for encryption, retention, access rights or a condition is ignored. */
#pragma once

#include "s3api/core/request.h"

MUST_USE bool refuse_unsupported(const struct request *request, struct error *err);
