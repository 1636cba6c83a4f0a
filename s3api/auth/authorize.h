/* authorize.h: gathers what is known of a request, and asks whether its caller may do something.
 * Invariants: Every route is refused with ERR_ACCESS_DENIED here, or not at all. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/action.h"

struct authorizer;

/* Reads what the request's bucket says of its caller. Only this needs the view. Call it again
 * after target_look, or once the caller is known. It checks x-amz-expected-bucket-owner. */
MUST_USE bool authorizer_open(struct request *request, struct error *err);
/* Accepts NULL. */
void authorizer_free(struct authorizer *authorizer);

/* For an action on no bucket that exists. It needs no authorizer_open. */
MUST_USE bool authorize_service(struct request *request, enum action action, struct error *err);
/* In the request's bucket. `object` is the version that the action is about, or NULL. */
MUST_USE bool authorize(struct request *request, enum action action, struct slice key,
                        const struct attributes *object, struct error *err);
/* For an entry of a batch, which names its own version. */
MUST_USE bool authorize_named(struct request *request, enum action action,
                              const struct object_name *name, struct error *err);
/* For a change whose conditions would tell its caller something of that version. */
MUST_USE bool authorize_comparison(struct request *request, const struct object_name *name,
                                   const struct head *version, struct error *err);
/* Before a batch is read: whether any entry could be allowed. */
MUST_USE bool authorize_some_deletion(struct request *request, struct error *err);
/* To store this ACL on the request's key: on `object`, or with NULL on one that it writes. */
MUST_USE bool authorize_acl(struct request *request, struct slice acl,
                            const struct attributes *object, struct error *err);
/* Of the request's key. If the version is no object, it requires the right to know that. A route
 * with a body is not judged by that yet, so its handler must ask again. */
MUST_USE bool authorize_version(struct request *request, enum action action,
                                const struct head *version, struct error *err);
/* `upload` is NULL if it is not open. */
MUST_USE bool authorize_upload(struct request *request, enum action action,
                               const struct upload_record *upload, struct error *err);
/* Whether the caller may read a copy's source, which can be in another bucket. */
MUST_USE bool authorize_source(struct request *request, const struct view *view,
                               const struct bucket *bucket, const struct object_name *name,
                               const struct head *version, struct error *err);
/* Whether the operator has given the caller a grant on the request's bucket. */
bool authorizer_has_grant(const struct request *request);
/* Whether ListBuckets shows it. It needs the view. */
MUST_USE bool authorizer_shows_bucket(struct request *request, const struct bucket *bucket,
                                      bool *out, struct error *err);
