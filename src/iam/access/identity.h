/* identity.h holds the policies that come with a caller, whichever bucket it turns to. Some of them
 * give rights, and the others only narrow those.
 *
 * Threads: Threads may share an identity and its policies, which never change. */
#pragma once

#include "keys/records/user_record.h"

struct policy;
struct account_holder;

/* Zeroed, it has no policies. */
struct identity {
    const struct policy **policies; /* Those of the role, or of the user and of its groups. */
    size_t count;
    /* Each of the next three only narrows, and is NULL if there is none. */
    const struct policy *key_policy;
    const struct policy *boundary;
    const struct policy **session_policies;
    size_t session_count;
    const struct account_holder *holder; /* NULL in root's account, and for the holder itself. */
};

/* The members of an account can do no more than this user. */
struct account_holder {
    struct slice id;
    struct user_traits traits;
    struct identity identity;
    struct slice arn;  /* Its aws:PrincipalArn. */
    struct slice tags; /* A pair list. */
};

/* Whether the key, the session or a boundary narrows the caller's rights. */
static inline bool identity_is_narrowed(const struct identity *identity) {
    return identity->key_policy || identity->boundary || identity->session_count;
}

static inline bool identity_has_policies(const struct identity *identity) {
    return identity->count || identity_is_narrowed(identity) || identity->holder;
}
