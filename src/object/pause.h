/* pause.h: a restored store does nothing by itself that deletes or sends, until the operator
 * resumes it. Its clock has jumped, so much is due at once, and its webhooks may be those of a
 * store that still runs.
 * Invariants: The pause is one replicated row. Only a restore writes it, before the store first
 *             runs. So a job may act on whatever it finds in a snapshot that lacks the row.
 * Threads:    Any. */
#pragma once

#include "raft/cluster.h"

/* Its value has no fields. */
#define PAUSE_KEY SLICE("!cluster|paused")
#define PAUSE_RESUME_COMMAND "talus admin resume"

MUST_USE bool pause_read(struct snapshot *snapshot, bool *is_paused, struct error *err);
/* Succeeds too if the store is not paused. */
MUST_USE bool pause_end(struct cluster *cluster, bool *was_paused, struct error *err);
