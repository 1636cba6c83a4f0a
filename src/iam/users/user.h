/* user.h looks up what a request needs to know about users: who has an access key, which id a name
 * or an email address stands for, and what a user is granted on a bucket.
 *
 * Invariants: The root user has no rows, because its keys are settings of each node.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/iam/session_record.h"
#include "keys/records/user_record.h"
#include "src/iam/access/identity.h"
#include "src/object/bucket.h"

struct vault;

/* What an access decision needs to know about a user, or about a role's session. Zeroed, it is the
 * anonymous caller. */
struct principal {
    struct slice id;
    struct user_traits traits;
    struct identity identity;
    struct profile profile;
    const struct session *session; /* NULL for a lasting key. */
    bool has_expiring_key;
};

struct key_holder {
    struct slice user;   /* The name. */
    struct slice secret; /* Followed by a NUL. */
    struct principal principal;
    struct slice source_secret; /* For a session, that of the lasting key which began it. */
};

/* Fails with ERR_BAD_ACCESS_KEY if there is no such key, if it has expired, or if it or its user is
 * disabled. It reads one row, unless the key or the user has policies. */
MUST_USE bool user_find_key(struct vault *vault, struct snapshot *snapshot, struct slice access_key,
                            uint64_t now_ms, struct arena *arena, struct key_holder *out,
                            struct error *err);
/* *id is absent if no user has that name. */
MUST_USE bool user_find_id(struct snapshot *snapshot, struct slice name, struct arena *arena,
                           struct slice *id, struct error *err);
/* Ignores the case of the address. *id is absent if no user has it. */
MUST_USE bool user_find_email(struct snapshot *snapshot, struct slice email, struct arena *arena,
                              struct slice *id, struct error *err);
MUST_USE bool user_find_grant(struct snapshot *snapshot, const struct bucket *bucket,
                              struct slice user_id, enum grant_level *out, struct error *err);
