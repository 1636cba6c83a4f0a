/* lock_detail.h words a version's retention and legal hold for the audit trail.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/attributes.h"

/* Names what differs between the two locks, such as "legal-hold=ON", and says whether that took a
 * bypass of governance retention. The result is empty if they are the same. */
struct slice lock_detail_of_change(struct arena *arena, const struct lock *old,
                                   const struct lock *lock, uint64_t now_ms);
/* The same for deleting a version with this lock. */
struct slice lock_detail_of_deletion(const struct lock *lock, uint64_t now_ms);
