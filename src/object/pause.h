/* pause.h reads and ends the pause that follows a restore. A restored store starts nothing by
 * itself that deletes or sends until the operator resumes it. There are two reasons: its clock has
 * jumped, so much work is due at once, and its webhooks may belong to a store that still runs.
 *
 * Invariants: The pause is one replicated row. Only a restore creates the row, before the store
 * first runs. So a job may act on whatever it finds in a snapshot that lacks the row.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/objects.h"

/* The store is paused while this row exists. Its value has no fields. */
#define PAUSE_KEY SLICE("!cluster|paused")
#define PAUSE_RESUME_COMMAND "talus admin resume"

MUST_USE bool pause_read(struct snapshot *snapshot, bool *is_paused, struct error *err);
/* Succeeds too if the store is not paused. */
MUST_USE bool pause_end(const struct objects *objects, bool *was_paused, struct error *err);
