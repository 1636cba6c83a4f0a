/* expiry_subject.h: describes a stored version as lifecycle rules see it.
 * Invariants: It reads only rows on which the deletion of that version depends: see history.h. */
#pragma once

#include "keys/records/lifecycle_due.h"
#include "src/object/version/head.h"

/* As if it were the key's only version. It borrows from the arguments. */
struct lifecycle_subject expiry_subject_of_latest(struct slice key,
                                                  const struct manifest *manifest);
/* Turns that into the subject of a noncurrent version. */
void expiry_subject_supersede(struct lifecycle_subject *subject, uint64_t successor_ms,
                              uint64_t newer_noncurrent);

/* The same, with both numbers looked up, for a version that is in the snapshot and is not the
 * latest. It counts no further than the rules need, so the cost does not grow with the key. */
MUST_USE bool expiry_subject_of_noncurrent(struct snapshot *snapshot, const struct bucket *bucket,
                                           const struct lifecycle_rules *rules, struct slice key,
                                           const struct manifest *manifest,
                                           struct lifecycle_subject *out, struct error *err);
