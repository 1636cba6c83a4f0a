/* user_accounts.h creates and deletes users.
 *
 * Invariants: Every bucket's owner exists. Creating a bucket checks its owner's record and writes
 * the generation row, and deleting a user checks that row, so if the two race, one runs again. A
 * deleted user leaves no grant on any bucket that exists, and leaves just one row, which records
 * its name. Format 1 has no serials, so there a user is created only if it could inherit nothing
 * from an earlier user.
 *
 * Threads: These functions keep no state, so any thread may call them. */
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

/* Gives a user that does not exist yet its serial and its date, and counts it. The caller must call
 * user_write. */
MUST_USE bool user_enrol(struct decision *decision, const struct objects *objects,
                         struct user *user, struct error *err);
/* If the user already exists with everything that is given, succeeds and changes nothing. */
MUST_USE bool user_create(const struct objects *objects, const struct new_user *user,
                          struct error *err);
/* Fails with ERR_USER_EXISTS if the name is an access key. */
MUST_USE bool user_require_no_such_key(struct decision *decision, struct slice name,
                                       struct error *err);
/* Retires the user's name and id. Its grants go to the id `heir`, or lapse if that is absent. Fails
 * with ERR_USER_IN_USE while the user owns a bucket or a channel. */
MUST_USE bool user_hand_over(struct decision *decision, const struct user *user, struct slice heir,
                             struct error *err);
/* These two also fail so while the user's account has anything. */
MUST_USE bool user_remove(struct decision *decision, struct user *user, struct error *err);
MUST_USE bool user_delete(const struct objects *objects, struct slice name, struct error *err);
