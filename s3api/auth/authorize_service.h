/* authorize_service.h checks the operations that need no existing bucket: creating one, and listing
 * them. They need no authorizer_open.
 *
 * Invariants: A refusal is ERR_ACCESS_DENIED.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/action.h"

MUST_USE bool authorize_service(struct request *request, enum action action, struct error *err);
/* Lets a user on to ListBuckets unless a policy denies that. Without s3:ListAllMyBuckets it still
 * sees the buckets that it may list. */
MUST_USE bool authorize_some_listing(struct request *request, struct error *err);
/* Authorizes creating the request's bucket with these settings. For a confined user that may not
 * set an ACL or the ownership, it drops the record's, as MinIO does. */
MUST_USE bool authorize_creation(struct request *request, struct bucket_record *record,
                                 bool has_tags, struct error *err);
/* Sets *out to whether ListBuckets shows this bucket to the caller. It needs request->view to be
 * open. */
MUST_USE bool authorize_listed_bucket(struct request *request, const struct bucket *bucket,
                                      bool *out, struct error *err);
