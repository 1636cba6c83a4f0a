/* acl.h works out the owner and the ACL that a request gives to the object or bucket that it
 * creates. acl.c also holds the handlers that get and put an ACL.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/acl.h"

/* Both need request->view to be open. acl_read_for_bucket also reads x-amz-object-ownership, and
 * checks that it agrees with the ACL. */
MUST_USE bool acl_read_for_object(struct request *request, struct attributes *out,
                                  struct error *err);
MUST_USE bool acl_read_for_bucket(struct request *request, struct bucket_record *out,
                                  struct error *err);
/* Refuses a public ACL under BlockPublicAcls. */
MUST_USE bool acl_require_not_blocked(const struct bucket_record *bucket, struct slice acl,
                                      struct error *err);
/* Whether the reply tells the console that the object's own ACL is public. S3's own replies never
 * do. */
bool acl_is_marked_public(const struct request *request, const struct attributes *object);
