/* user_keys.h: gives users access keys, and takes them away.
 * Invariants: A user has one key, or two while a rotation keeps the old one.
 *             No text is one user's name and another's access key, so either can name a user. */
#pragma once

#include "src/iam/users/user_rows.h"

/* Format 1 cannot store one. */
#define USER_WITHOUT_BUCKETS_FEATURE "A user that cannot create buckets"

struct key_pair {
    struct slice access_key;
    struct slice secret;
};

MUST_USE bool user_check_pair(struct key_pair pair, struct error *err);
/* Whether that is the user's newest pair. */
MUST_USE bool user_has_pair(struct decision *decision, const struct user *user,
                            struct key_pair pair, bool *out, struct error *err);
/* Makes it the newest, or fails with ERR_USER_EXISTS. The caller writes the user. */
MUST_USE bool user_give_pair(struct decision *decision, struct user *user, struct key_pair pair,
                             struct error *err);
/* Deletes the key's row, and empties the record's field. Accepts an empty one. */
void user_take_key(struct decision *decision, struct slice *access_key);

/* Each of these succeeds if it is repeated. */
MUST_USE bool user_rotate(const struct objects *objects, struct slice name, struct key_pair pair,
                          bool keeps_old, struct error *err);
MUST_USE bool user_drop_old_key(const struct objects *objects, struct slice name,
                                struct error *err);
MUST_USE bool user_set_disabled(const struct objects *objects, struct slice name, bool is_disabled,
                                struct error *err);
MUST_USE bool user_set_creates_buckets(const struct objects *objects, struct slice name,
                                       bool can_create, struct error *err);
