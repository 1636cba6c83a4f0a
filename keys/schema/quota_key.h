/* quota_key.h builds and parses the keys of FAMILY_QUOTA, whose rows serve the quotas of users.
 * Each row holds one number of bytes. A bucket's own quota is a field of its record.
 *
 * Invariants: A user's total is the sum of the shares that name the user. A share's key starts with
 * its bucket's scope, and the other keys start with an empty name, which no bucket has.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/key.h"

/* The numbers of the first two are stored. */
enum quota_row {
    QUOTA_LIMIT = 0, /* 0 for none. While this row exists, the user's new buckets have shares. */
    QUOTA_TOTAL = 1,
    QUOTA_SHARE, /* What one bucket has added to its owner's total. */
    QUOTA_INVALID,
};

/* `row` is QUOTA_LIMIT or QUOTA_TOTAL. With an empty id, this is the prefix of all such keys. */
struct slice quota_user_key(struct arena *arena, enum quota_row row, struct slice user_id);
struct slice quota_share_key(struct arena *arena, struct slice bucket_scope, struct slice user_id);
/* *user_id borrows from the key. */
enum quota_row quota_key_parse(struct arena *arena, struct slice key, struct slice *user_id);
