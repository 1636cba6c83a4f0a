/* authorize.h checks whether the caller of a request may perform an action on a bucket or its
 * objects. The checks need authorizer_open (authorizer.h) first.
 *
 * Invariants: The permission for every route's action is checked here or in authorize_service.h,
 * and nowhere else. A refusal is ERR_ACCESS_DENIED.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/auth/authorizer.h"

/* Authorizes an action in the request's bucket. `object` is the version that the action is about,
 * or NULL. */
MUST_USE bool authorize(struct request *request, enum action action, struct slice key,
                        const struct attributes *object, struct error *err);
/* Authorizes an action on the key and version in `name`, such as one entry of DeleteObjects. */
MUST_USE bool authorize_named(struct request *request, enum action action,
                              const struct object_name *name, struct error *err);
/* Requires the right to read `version`. A write or delete needs that right if its conditions
 * compare the ETag, size or date, since the outcome would reveal them. */
MUST_USE bool authorize_comparison(struct request *request, const struct object_name *name,
                                   const struct head *version, struct error *err);
/* Fails if no entry of a DeleteObjects could be allowed, so that the request is refused before its
 * body is read. */
MUST_USE bool authorize_some_deletion(struct request *request, struct error *err);
/* Authorizes storing `acl` on the request's key. `object` is the existing version, or NULL if the
 * request is writing a new object. */
MUST_USE bool authorize_acl(struct request *request, struct slice acl,
                            const struct attributes *object, struct error *err);
/* Authorizes an action on a version of the request's key. If the version is missing or is a delete
 * marker, the caller needs s3:ListBucket to learn so. Context keys that come from a body are not
 * known yet, so the handler of a route with a body must authorize again. */
MUST_USE bool authorize_version(struct request *request, enum action action,
                                const struct head *version, struct error *err);
/* Authorizes an action on a multipart upload. `upload` is NULL if the upload is not open. */
MUST_USE bool authorize_upload(struct request *request, enum action action,
                               const struct upload_record *upload, struct error *err);
/* Whether the caller may read a copy's source, which can be in another bucket. */
MUST_USE bool authorize_source(struct request *request, const struct read_view *view,
                               const struct bucket *bucket, const struct object_name *name,
                               const struct head *version, struct error *err);
