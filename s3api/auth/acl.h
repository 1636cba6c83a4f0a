/* acl.h: the owner and the ACL that a request gives to what it creates. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/acl.h"

/* Both need the view. The second also reads the ownership, so that the two agree. */
MUST_USE bool acl_read_for_object(struct request *request, struct attributes *out,
                                  struct error *err);
MUST_USE bool acl_read_for_bucket(struct request *request, struct bucket_record *out,
                                  struct error *err);
/* Refuses a public ACL under BlockPublicAcls. */
MUST_USE bool acl_require_not_blocked(const struct bucket_record *bucket, struct slice acl,
                                      struct error *err);
