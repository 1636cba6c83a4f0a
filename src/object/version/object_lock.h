/* object_lock.h holds the rules of S3 Object Lock: when a retention or a legal hold forbids
 * deleting a version, and when a retention may be changed. It does no I/O and reads no clock.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/bucket_record.h"

/* These two fail with ERR_ACCESS_DENIED if the lock forbids the deletion or the change. `bypasses`
 * lifts a governance retention, and nothing else. */
MUST_USE bool lock_require_deletable(const struct lock *lock, uint64_t now_ms, bool bypasses,
                                     struct error *err);
MUST_USE bool lock_require_change(const struct lock *old, const struct lock *wanted,
                                  uint64_t now_ms, bool bypasses, struct error *err);
/* Whether the retention of `lock` protects at least as long and as strictly as that of `other`. */
bool lock_covers(const struct lock *lock, const struct lock *other, uint64_t now_ms);

/* Applies the bucket's default retention, unless the lock has a mode already. */
void lock_apply_default(struct lock *lock, const struct default_retention *retention,
                        uint64_t created_ms);
