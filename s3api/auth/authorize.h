/* authorize.h checks whether the caller of a request may perform an action. The authorizer loads
 * the bucket's policy and the caller's grant, gathers the context keys of the request, and lets
 * access_decide (access.h) decide.
 *
 * Invariants: The permission for every route's action is checked here and nowhere else. A refusal
 * is ERR_ACCESS_DENIED.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/action.h"

struct authorizer;

/* Loads the policy of the request's bucket and the caller's grant on it, and checks
 * x-amz-expected-bucket-owner. It needs request->view to be open, but the checks that follow do
 * not. Call it again after target_find_bucket, or when the caller has changed. */
MUST_USE bool authorizer_open(struct request *request, struct error *err);
/* Accepts NULL. */
void authorizer_free(struct authorizer *authorizer);

/* Authorizes an action that concerns no existing bucket, such as CreateBucket. It needs no
 * authorizer_open. */
MUST_USE bool authorize_service(struct request *request, enum action action, struct error *err);
/* Lets a user on to ListBuckets unless a policy denies that. Without s3:ListAllMyBuckets it still
 * sees the buckets that it may list. */
MUST_USE bool authorize_some_listing(struct request *request, struct error *err);
/* Authorizes creating the request's bucket with these settings. For a confined user that may not
 * set an ACL or the ownership, it drops the record's, as MinIO does. */
MUST_USE bool authorize_creation(struct request *request, struct bucket_record *record,
                                 bool has_tags, struct error *err);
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
/* Whether the operator has given the caller a grant on the request's bucket. */
bool authorizer_has_grant(const struct request *request);
/* Sets *out to whether ListBuckets shows this bucket to the caller. It needs request->view to be
 * open. */
MUST_USE bool authorizer_shows_bucket(struct request *request, const struct bucket *bucket,
                                      bool *out, struct error *err);
