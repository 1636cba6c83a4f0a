/* account.h says which account a name belongs to. Root's account has all that the operator makes.
 * A user can be given an account of its own, and then manages that account's identities.
 *
 * Invariants: An account's id is 12 digits that start with 0000. A user, group, role or policy in
 * another account than root's is stored as ID:NAME, and no other stored name has that form.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"

#define ROOT_ACCOUNT "000000000000"
/* A caller that has assumed a role goes by this prefix and the role's stored name. */
#define ROLE_PREFIX "role/"

struct slice account_id_of(struct arena *arena, uint64_t number);
bool account_is_id(struct slice text);
/* Returns the account that the account field of an ARN stands for. Whatever is no id stands for
 * root's, so that a policy which was written for AWS keeps its meaning. */
struct slice account_meant_by(struct slice field);

struct slice account_qualify(struct arena *arena, struct slice account, struct slice name);
/* These two split a stored name. The results borrow from it. */
struct slice account_of_name(struct slice stored);
struct slice account_local_name(struct slice stored);
