/* added_keys.h gives a user access keys beside its main pair, and disables or removes any one key.
 * An added key may expire, and may have a policy that narrows its user's rights.
 *
 * Invariants: A key's policy is written and deleted with the key, so a later key of the same text
 * has none of it. A rotation leaves added keys alone, except those of own_keys.h.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/policy_rows.h"
#include "src/iam/users/user_keys.h"

enum {
    ADDED_KEYS_MAX = 1000
};

struct added_key {
    struct slice user;
    struct key_pair pair;
    struct key_terms terms;      /* Its has_policy is ignored. */
    struct policy_record policy; /* Its text is absent if the key has none. */
};

/* Sets *is_same to whether the user has just this key already. `existing` is the record of that
 * access key, which must be the user's. */
MUST_USE bool key_compare(struct vault *vault, struct decision *decision,
                          const struct added_key *wanted, const struct key_record *existing,
                          bool *is_same, struct error *err);
/* Writes a key that user_claim_key has cleared, and the user's record. */
MUST_USE bool key_store(struct vault *vault, struct decision *decision, const struct user *user,
                        const struct added_key *key, struct error *err);
/* Deletes one key of the user, of any kind, and writes the user. */
void key_withdraw(struct decision *decision, struct user *user, struct slice access_key);
/* Deletes all keys of a user that is being deleted. */
MUST_USE bool key_remove_all(struct decision *decision, const struct user *user, struct error *err);

/* These two succeed if they are repeated. */
MUST_USE bool key_add(const struct objects *objects, const struct added_key *key,
                      struct error *err);
MUST_USE bool key_set_disabled(const struct objects *objects, struct slice access_key,
                               bool is_disabled, struct error *err);
/* Also removes a main or an old key. */
MUST_USE bool key_remove(const struct objects *objects, struct slice access_key, struct error *err);
