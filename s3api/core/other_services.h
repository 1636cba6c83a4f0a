/* other_services.h recognises requests that are meant for another AWS service or for one of MinIO's
 * extensions, and refuses them with an error that names the service or feature.
 *
 * Invariants: No bucket name is reserved. If a bucket is named like the paths of such a service,
 * its objects are served like any others, except to a health check.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

/* Call this after target_find_bucket and before the signature is checked, because the signature may
 * have been made for the other service. */
MUST_USE bool other_services_refuse(const struct request *request, struct error *err);
/* Whether the client expects <Error> inside <ErrorResponse>, as AWS's other services send it. */
bool other_services_wrap_errors(const struct request *request);

/* Returns the service in the scope of a SigV4 signature, or an empty slice. */
struct slice other_services_signed_for(const struct http_request *http);
/* Whether this is a call of IAM or STS, which have a front end of their own. */
bool other_services_is_identity_call(const struct http_request *http);
/* Whether this is one of MinIO's health checks, which load balancers send without a signature. */
bool other_services_is_health_check(const struct http_request *http);
