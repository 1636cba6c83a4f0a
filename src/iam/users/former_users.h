/* former_users.h looks for what an earlier user may have left under a name that no user has now.
 * Creating a user calls it, so that the new user inherits nothing.
 *
 * Invariants: When a search cannot be sure, it reports that it has found something.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/bucket.h"

enum {
    TRACE_ROWS_MAX = 1000 * 1000
};

/* Sets *out to whether a user has had the name. Talus 0.1.0 kept no row for a deleted user, so
 * objects also count if they are in a folder that a policy gives to the name through a variable. */
MUST_USE bool user_name_was_used(struct decision *decision, struct slice name, bool *out,
                                 struct error *err);
/* Sets *out to whether a policy, an ACL or an owner mentions the name, which for a user of format 1
 * is also its id. Reads up to TRACE_ROWS_MAX versions and uploads, and sets *out to true if there
 * are more. */
MUST_USE bool user_name_is_mentioned(struct snapshot *snapshot, struct slice name, bool *out,
                                     struct error *err);
