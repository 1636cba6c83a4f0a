/* service.h is the front end of IAM and STS, to which the S3 front end diverts their requests. It
 * authenticates a call, runs its handler, and renders the result or the error.
 *
 * Invariants: The signature of a call covers its body. Only AssumeRoleWithWebIdentity has none.
 *
 * Threads: Many threads serve calls through one service at once. */
#pragma once

#include "s3api/core/service.h"

struct front_end iam_front_end(struct s3_service *service);
