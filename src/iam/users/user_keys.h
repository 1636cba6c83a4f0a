/* user_keys.h gives users their main pair of keys, rotates it, and changes the settings of a user
 * that are copied into its keys' rows. added_keys.h gives a user further keys.
 *
 * Invariants: A user has one main pair, and an old one while a rotation keeps it. No string is both
 * one user's name and another user's access key, so either can identify a user.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/user_rows.h"

/* How an ERR_FORMAT_HELD message names this feature, which format 1 cannot store. */
#define USER_WITHOUT_BUCKETS_FEATURE "A user that cannot create buckets"

struct key_pair {
    struct slice access_key;
    struct slice secret;
};

MUST_USE bool user_check_pair(struct key_pair pair, struct error *err);
/* Sets *out to whether `pair` is the user's newest pair. */
MUST_USE bool user_has_pair(struct vault *vault, struct decision *decision, const struct user *user,
                            struct key_pair pair, bool *out, struct error *err);
/* Fails with ERR_USER_EXISTS if the access key is another user's key or name. *out is the key's
 * record, if the user has that key. */
MUST_USE bool user_claim_key(struct decision *decision, const struct user *user,
                             struct slice access_key, struct key_record *out, struct error *err);
/* The pair's secret is as it is stored: see secret.h. */
void user_write_key(struct decision *decision, const struct user *user, struct key_pair pair,
                    struct key_terms terms);
/* Writes the user's record, and brings the copies of its fields in its keys' rows up to date. It
 * does not see keys that the same transaction has changed, so it must come before such changes. */
MUST_USE bool user_write_with_keys(struct decision *decision, const struct user *user,
                                   struct error *err);
/* Makes `pair` the user's newest pair, or fails with ERR_USER_EXISTS if its access key is taken.
 * The caller must call user_write. */
MUST_USE bool user_add_pair(struct vault *vault, struct decision *decision, struct user *user,
                            struct key_pair pair, uint64_t created_ms, struct error *err);
/* Deletes the key's row, and empties *access_key, a field of the user's record. Accepts an empty
 * key. */
void user_remove_key(struct decision *decision, struct slice *access_key);

/* Each of these succeeds if it is repeated. */
MUST_USE bool user_rotate(const struct objects *objects, struct slice name, struct key_pair pair,
                          bool keeps_old, struct error *err);
MUST_USE bool user_drop_old_key(const struct objects *objects, struct slice name,
                                struct error *err);
MUST_USE bool user_set_disabled(const struct objects *objects, struct slice name, bool is_disabled,
                                struct error *err);
MUST_USE bool user_set_creates_buckets(const struct objects *objects, struct slice name,
                                       bool can_create, struct error *err);
MUST_USE bool user_set_confined(const struct objects *objects, struct slice name, bool is_confined,
                                struct error *err);
/* Gives the user an account of its own, for good: see account.h. */
MUST_USE bool user_open_account(const struct objects *objects, struct slice name,
                                struct error *err);
