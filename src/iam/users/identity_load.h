/* identity_load.h gathers what applies to the requests of a user or a role: its parsed policies,
 * its boundary, its tags, and the same for the holder of its account.
 *
 * Invariants: All of it comes from one snapshot. If a policy cannot be read the request fails,
 * because it may hold a Deny. While an account's holder is disabled, its members fail with
 * ERR_BAD_ACCESS_KEY.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/entity.h"
#include "src/iam/users/user.h"

enum {
    /* A request holds all its caller's policies, parsed. Beyond this it fails with
     * ERR_ACCESS_DENIED. */
    CALLER_POLICY_BYTES_MAX = MIB
};

/* Adds to a principal that has its id and its key's traits. `key` must come from the same snapshot.
 * It reads nothing unless that record says so. What it adds lives as long as the arena. */
MUST_USE bool identity_load(struct snapshot *snapshot, struct slice access_key,
                            const struct key_record *key, struct arena *arena,
                            struct principal *out, struct error *err);
/* Sets the whole principal. The role must have been read from the snapshot into the arena. */
MUST_USE bool identity_load_role(struct snapshot *snapshot, const struct entity *role,
                                 struct arena *arena, struct principal *out, struct error *err);
/* Adds the session and its policies. Fails with ERR_NO_SUCH_USER if one has been deleted. */
MUST_USE bool identity_load_session(struct snapshot *snapshot, const struct session *session,
                                    struct arena *arena, struct principal *out, struct error *err);
