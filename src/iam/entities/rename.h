/* rename.h gives a user or a group another name, and moves the rows that are filed under the old.
 *
 * Invariants: A renamed user takes a new serial, so that a bucket's policy or a trust policy gives
 * it nothing that was meant for another holder of the new name. The id that IAM shows stays.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/entity.h"

/* `name` is the new stored name. It writes the entity. Only a user that was made through IAM and
 * owns nothing can be renamed, because owners and ACLs hold a user's name in its id. */
MUST_USE bool entity_rename(struct decision *decision, struct entity *entity, struct slice name,
                            struct error *err);
