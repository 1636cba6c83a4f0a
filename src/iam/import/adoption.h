/* adoption.h stores the policies, groups, users and keys of another server, each in one
 * transaction.
 *
 * Invariants: What an import did not create is never changed, and a user that it did not create
 * never gains a right. What an earlier import created is changed only if `replaces` is set.
 * Otherwise a difference fails with ERR_USER_EXISTS.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/added_keys.h"

enum adoption_outcome {
    ADOPTION_CREATED,
    ADOPTION_UNCHANGED,
    ADOPTION_REPLACED,
};

struct adoption {
    const struct objects *objects;
    bool replaces;
    enum adoption_outcome outcome; /* Is set by a call that succeeds. */
};

struct foreign_user {
    struct slice name;   /* It is also the main access key. */
    struct slice secret; /* Absent if the user has no main pair. */
    bool is_disabled;
    struct slice groups; /* A name list, as is the next. */
    struct slice policies;
};

MUST_USE bool adopt_policy(struct adoption *adoption, struct slice name, struct slice text,
                           struct error *err);
MUST_USE bool adopt_group(struct adoption *adoption, struct slice name, struct slice policies,
                          struct error *err);
/* The user is confined. */
MUST_USE bool adopt_user(struct adoption *adoption, const struct foreign_user *user,
                         struct error *err);
MUST_USE bool adopt_key(struct adoption *adoption, const struct added_key *key, struct error *err);
