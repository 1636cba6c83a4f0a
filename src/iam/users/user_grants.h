/* user_grants.h: sets and lists what the operator allows users in the buckets of others.
 * Invariants: A grant is a user's, not a key's. Setting one writes the bucket's record and the
 *             user's, so it outlives neither. */
#pragma once

#include "src/object/bucket.h"

enum {
    BUCKET_GRANTS_MAX = 100
};

struct grant_change {
    struct slice bucket;
    struct slice grantee;   /* A user's name, or one of its access keys. */
    enum grant_level level; /* GRANT_NONE takes it away. */
};

/* *user is the grantee's name, in the arena. */
MUST_USE bool user_set_grant(const struct objects *objects, struct grant_change change,
                             struct arena *arena, struct slice *user, struct error *err);

/* In order of name. The name lasts for the call. */
typedef void grant_visitor(struct slice user, enum grant_level level, void *context);
MUST_USE bool user_list_grants(struct snapshot *snapshot, const struct bucket *bucket,
                               grant_visitor *visit, void *context, struct error *err);
