/* own_keys.h ties the keys that a user has made for itself in the console to its main pair.
 *
 * Invariants: Such a key ends with the pair that was the main one when it was made. So a rotation
 * also shuts out whoever has used a leaked pair to make a key.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/iam/added_key_record.h"
#include "src/iam/users/user_rows.h"

/* A main or an old key is KEY_GIVEN. A transaction must also read the user's record, which every
 * change of an origin writes. */
MUST_USE bool own_key_find_origin(struct snapshot *snapshot, struct slice user,
                                  struct slice access_key, enum key_origin *out, struct error *err);
/* Call it after key_store. */
void own_key_set_origin(struct decision *decision, struct slice user, struct slice access_key,
                        enum key_origin origin);

enum pair_change {
    OLD_PAIR_ENDS,
    BOTH_PAIRS_END,
    MAIN_PAIR_BECOMES_OLD,
};

/* Does to the user's own keys what the caller does to the pairs. The caller writes the user. */
MUST_USE bool own_keys_follow(struct decision *decision, struct user *user, enum pair_change change,
                              struct error *err);
