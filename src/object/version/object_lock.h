/* object_lock.h: the rules of object lock. Pure. */
#pragma once

#include "keys/records/bucket_record.h"

/* Both fail with ERR_ACCESS_DENIED. `bypasses` lifts a governance retention, and nothing else. */
MUST_USE bool lock_require_free(const struct lock *lock, uint64_t now_ms, bool bypasses,
                                struct error *err);
MUST_USE bool lock_require_change(const struct lock *old, const struct lock *wanted,
                                  uint64_t now_ms, bool bypasses, struct error *err);
/* Gives a lock without a mode the bucket's. */
void lock_apply_default(struct lock *lock, const struct default_retention *retention,
                        uint64_t created_ms);
