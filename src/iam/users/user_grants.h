/* user_grants.h sets and lists grants, by which the operator lets a user read or write another
 * user's bucket.
 *
 * Invariants: A grant belongs to a user, not to an access key. Setting a grant writes both the
 * bucket's record and the user's, so the grant outlives neither.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/bucket.h"

enum {
    BUCKET_GRANTS_MAX = 100
};

struct grant_change {
    struct slice bucket;
    struct slice grantee;   /* A user's name, or one of its access keys. */
    enum grant_level level; /* GRANT_NONE removes the grant. */
};

/* *user is the grantee's name, in the arena. */
MUST_USE bool user_set_grant(const struct objects *objects, struct grant_change change,
                             struct arena *arena, struct slice *user, struct error *err);

/* Is called in order of name. `user` is valid only during the call. */
typedef void grant_visitor(struct slice user, enum grant_level level, void *context);
MUST_USE bool user_list_grants(struct snapshot *snapshot, const struct bucket *bucket,
                               grant_visitor *visit, void *context, struct error *err);
