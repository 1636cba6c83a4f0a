/* history.h: adding a version to a key, and taking one away, in one transaction.
 * Invariants: Each checks the key's manifest row and its line, and writes the line if it touches
 *             the version family. So changes of one key take turns.
 *             The transaction that deletes a version's row releases its body, and keeps the
 *             bucket's locks in step. It judges no lock: only a null version is ever
 *             replaced, and a bucket with object lock cannot suspend versioning. */
#pragma once

#include "src/object/version/head.h"

/* `current` must be from head_find. The first two take the bucket from the notice, and fill in what
 * they change of its usage and its listing. */

/* Makes the manifest, which may be a delete marker, the latest version, and sets its id. */
MUST_USE bool history_add(struct decision *decision, struct change_notice *change_notice,
                          const struct head *current, struct manifest *manifest, struct error *err);
/* Deletes a version for good. If it was the latest, the one before it takes its place. */
MUST_USE bool history_remove(struct decision *decision, struct change_notice *change_notice,
                             const struct head *current, const struct head *version,
                             struct error *err);
/* Gives a version other attributes. */
void history_amend(struct decision *decision, const struct bucket *bucket,
                   const struct head *version, const struct attributes *attributes);
