/* log_check.h finds damage in the Raft log while the log is in use, on behalf of the scrub. A
 * running node hardly reads its log, so it would otherwise find damage only at its next start,
 * perhaps at the same time as its peers.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/log/journal.h"

/* Passes a failure to open or read the log to corruption_report, if the error indicates damage. */
void log_check_report(const struct error *err);

/* Verifies the first segment whose number is at least *next, and advances *next past it. Sets
 * *bytes to 0 if there is no such segment. `folder` is the node's data folder. */
MUST_USE bool log_check_step(const char *folder, uint64_t *next, size_t *bytes, struct error *err);
