/* other_services.h: refuses by name what is meant for another of AWS's services, or for MinIO.
 * Invariants: No bucket's name is reserved. The objects of a bucket named like the paths of such a
 *             service are served as any others. */
#pragma once

#include "s3api/core/request.h"

/* Call once the bucket has been looked for, and before the signature is checked: it may be made
 * for the other service. */
MUST_USE bool other_services_refuse(const struct request *request, struct error *err);
/* Whether the client expects <Error> inside <ErrorResponse>, as AWS's other services send it. */
bool other_services_wrap_errors(const struct request *request);
