/* expiry_subject.h describes a stored version as a struct lifecycle_subject, on which lifecycle
 * rules are evaluated.
 *
 * Invariants: It reads only rows on which the deletion of that version depends (see history.h).
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/lifecycle_due.h"
#include "src/object/version/head.h"

/* Describes the version as if it were the key's only one. The result borrows from the arguments. */
struct lifecycle_subject expiry_subject_of_latest(struct slice key,
                                                  const struct manifest *manifest);
/* Returns since when the version below this one is noncurrent. The sender chooses a replica's time,
 * so the days count from its arrival. */
uint64_t expiry_successor_ms(const struct manifest *successor);
/* Turns a result of expiry_subject_of_latest into the subject of a noncurrent version. */
void expiry_subject_supersede(struct lifecycle_subject *subject, uint64_t successor_ms,
                              uint64_t newer_noncurrent);

/* Describes a version that is in the snapshot and is not the latest, and looks up its successor's
 * time and the number of newer noncurrent versions. It counts no further than the rules need, so
 * the cost does not grow with the key's versions. */
MUST_USE bool expiry_subject_of_noncurrent(struct snapshot *snapshot, const struct bucket *bucket,
                                           const struct lifecycle_rules *rules, struct slice key,
                                           const struct manifest *manifest,
                                           struct lifecycle_subject *out, struct error *err);
