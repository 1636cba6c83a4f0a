/* former_users.h: what an earlier user may have left under a name that no user has now.
 * Invariants: Where it cannot be sure, it finds a trace. */
#pragma once

#include "src/object/bucket.h"

enum {
    TRACE_ROWS_MAX = 1000 * 1000
};

/* Whether a user had the name. Version 0.1.0 kept no row of that, so objects in the folder that one
 * of its policies gives to the name count too. */
MUST_USE bool user_name_was_used(struct decision *decision, struct slice name, bool *out,
                                 struct error *err);
/* Whether a policy, an ACL or an owner has the name, which for a user of format 1 is its id. It
 * reads up to TRACE_ROWS_MAX versions and uploads, and is true if there are more. */
MUST_USE bool user_name_is_mentioned(struct snapshot *snapshot, struct slice name, bool *out,
                                     struct error *err);
