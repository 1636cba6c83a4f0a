/* user_accounts.h: creates and deletes users.
 * Invariants: Every bucket's owner exists. Creating a bucket checks its owner's record and writes
 *             the generation row, and deleting a user checks that row, so of the two one reruns.
 *             A deleted user leaves no grant on a bucket that exists, and one row: its name.
 *             Format 1 has no serials, so it takes a new user only if nothing could pass to it. */
#pragma once

#include "src/iam/users/user_keys.h"

enum {
    USERS_MAX = 10000
};

struct new_user {
    struct slice name;
    struct slice email; /* May be absent. */
    struct key_pair pair;
    bool can_create_buckets;
};

/* Succeeds, and changes nothing, if the user exists with all that is given. */
MUST_USE bool user_create(const struct objects *objects, const struct new_user *user,
                          struct error *err);
/* Fails with ERR_USER_IN_USE while it owns a bucket. */
MUST_USE bool user_delete(const struct objects *objects, struct slice name, struct error *err);
