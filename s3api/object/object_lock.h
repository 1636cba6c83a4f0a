/* object_lock.h: the headers of object lock. */
#pragma once

#include "s3api/core/request.h"

MUST_USE bool object_lock_read_headers(struct request *request, struct lock *out,
                                       struct error *err);
void object_lock_reply_retention(struct request *request, const struct lock *lock);
void object_lock_reply_hold(struct request *request, const struct lock *lock);
/* Whether the request asks to bypass a governance retention of this key, and may. */
bool object_lock_is_bypassed(struct request *request, const struct object_name *name);
