/* history.h adds a version to a key, removes one or amends one, within the caller's transaction.
 * update.c calls it after checking conditions and locks.
 *
 * Invariants: Adding and removing check the key's manifest row and its line row (see head.h), and
 * write the line row if they touch the version family. So changes to one key are serialized. The
 * transaction that deletes a version's row also releases its body, and updates the bucket's lock
 * counters. Nothing here checks object lock. Adding need not: only a null version is ever replaced,
 * and a bucket with object lock cannot suspend versioning.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/version/head.h"

/* For the next three functions, `current` must come from head_find. They take the bucket from
 * `notice`, and record there how they change the usage and the current version. They
 * charge the notice's whole change of usage to the bucket's owner. */

/* Makes the manifest, which may be a delete marker, the latest version, and sets its id. */
MUST_USE bool history_add(struct decision *decision, struct change_notice *notice,
                          const struct head *current, struct manifest *manifest, struct error *err);
/* Adds the manifest at the place that its id gives, which must be free. A null version replaces the
 * key's null version, and must not lie below it. `latest` must come from head_find_version. */
MUST_USE bool history_insert(struct decision *decision, struct change_notice *notice,
                             const struct head *current, const struct head *latest,
                             const struct manifest *manifest, struct error *err);

/* Deletes a version permanently. If it was the latest, the next older version takes its place. */
MUST_USE bool history_remove(struct decision *decision, struct change_notice *notice,
                             const struct head *current, const struct head *version,
                             struct error *err);
/* Replaces a version's attributes. */
void history_amend(struct decision *decision, const struct bucket *bucket,
                   const struct head *version, const struct attributes *attributes);
