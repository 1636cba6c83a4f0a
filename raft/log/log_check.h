/* log_check.h: finds damage in the Raft log while it is in use. A running node hardly reads its
 * log, and would otherwise learn of it at its next start, perhaps together with its peers.
 * Threads: Any. */
#pragma once

#include "raft/log/journal.h"

/* Reports the failure to open or read the log as corruption, if that is what it shows. */
void log_check_report(const struct error *err);

/* Reads the first segment whose number is at least *next, and moves that on. Sets *bytes to 0 if
 * there is none. `folder` is the node's. */
MUST_USE bool log_check_step(const char *folder, uint64_t *next, size_t *bytes, struct error *err);
