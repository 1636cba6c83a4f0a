/* unsupported.h refuses requests whose headers ask for a feature that Talus lacks.
 *
 * Invariants: No request for encryption, retention, access rights or a condition is silently
 * ignored.
 *
 * Threads: Only the thread that is serving a request may pass it to this function. */
#pragma once

#include "s3api/core/request.h"

MUST_USE bool refuse_unsupported(const struct request *request, struct error *err);
