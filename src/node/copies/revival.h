/* revival.h rebuilds a data folder's identity, root keys, metadata and log from a copy on a drive.
 *
 * Invariants: The folder is not touched until a copy has been verified, and no drive is written to.
 * From then until it is whole, the folder is reviving, and the next start begins again. A copy that
 * the drives show to be stale is not used.
 *
 * Threads: One thread calls these functions, while the node's stores are closed. */
#pragma once

#include "src/node/copies/copy_survey.h"

/* Returns the latest copy that is whole, or NULL. It logs the damaged ones that it passes. */
const struct found_copy *revival_choose(const struct copy_survey *survey);
/* Fails if the copy ends before what the drives have seen. */
MUST_USE bool revival_require_current(const struct copy_survey *survey,
                                      const struct found_copy *copy, struct error *err);
/* Fails if most drives are away. The rest may have left service together, and would then agree on a
 * stale copy. Removing the witnesses waives this too. */
MUST_USE bool revival_require_witnesses(const struct copy_survey *survey, struct error *err);
/* Leaves the folder ready. The files that its meta/ and raft/ had are in quarantine. */
MUST_USE bool revival_run(struct data_folder *folder, const struct copy_survey *survey,
                          const struct found_copy *copy, struct error *err);
