/* follow.h brings the tags and the lock of a copy into line with those of its version.
 *
 * Invariants: A copy's retention is only ever extended or made stricter, and its legal hold is
 * never lifted.
 *
 * Threads: It runs on the delivery's thread. */
#pragma once

#include "src/replication/send/delivery.h"

/* Sends what delivery->receipt lacks, and updates it. After a failure, *is_gone says whether the
 * destination no longer has the copy. */
MUST_USE bool follow_changes(struct delivery *delivery, bool *is_gone, struct error *err);
