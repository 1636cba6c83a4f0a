/* self_service.h lets a user of the console list, create and delete its own keys, although no
 * policy allows it that.
 *
 * Invariants: It holds only on the console's service, and only for a lasting key that has no expiry
 * and no policy. A key that a rotation is about to end cannot make another. What the operator
 * manages or has disabled cannot be deleted. A Deny or a boundary still binds.
 *
 * Threads: Only the thread that is serving a call may use it. */
#pragma once

#include "s3api/iam/call.h"
#include "src/iam/users/own_keys.h"

/* As call_open_user_or_self. It sets call->is_self_service if only this module admits the call. */
MUST_USE bool self_service_open_user(struct call *call, struct entity *out, struct error *err);
/* These two succeed unless call->is_self_service is set. */
MUST_USE bool self_service_check_creation(struct call *call, const struct user *user,
                                          struct error *err);
MUST_USE bool self_service_check_deletion(struct call *call, const struct user *user,
                                          struct slice access_key, const struct key_terms *terms,
                                          struct error *err);
/* Writes what the console shows of a key, and AWS's reply has no place for. */
MUST_USE bool self_service_describe_key(struct call *call, const struct user *user,
                                        struct slice access_key, const struct key_terms *terms,
                                        struct error *err);
