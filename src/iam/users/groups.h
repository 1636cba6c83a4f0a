/* groups.h creates and deletes groups of users, and changes their members. A member has the
 * policies of its groups.
 *
 * Invariants: A user's record names its groups, and a group counts the records that name it. It is
 * not deleted before that count is 0, so a later group of the same name has no members.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/policy_rows.h"

enum {
    GROUPS_MAX = 10000,
    GROUPS_OF_USER_MAX = 32,
};

struct group {
    struct slice name;
    struct group_record record;
};

/* Fails with ERR_NO_SUCH_USER if there is no such group. */
MUST_USE bool group_find(struct snapshot *snapshot, struct slice name, struct arena *arena,
                         struct group *out, struct error *err);
/* Makes the commit depend on the group's row. The serial is 0 if there is no such group. */
MUST_USE bool group_read(struct decision *decision, struct slice name, struct group *out,
                         struct error *err);
/* As group_read, but fails as group_find does. */
MUST_USE bool group_require(struct decision *decision, struct slice name, struct group *out,
                            struct error *err);
/* Gives a group that does not exist yet its serial and its date, and counts it. */
MUST_USE bool group_enrol(struct decision *decision, const struct objects *objects,
                          struct group *group, struct error *err);
void group_write(struct decision *decision, const struct group *group);
/* Makes the user a member of just the groups in the name list. The caller writes the user. */
MUST_USE bool group_replace_memberships(struct decision *decision, struct user *user,
                                        struct slice wanted, struct error *err);

/* Is called in order of name. `group` is valid only during the call. */
typedef void group_visitor(const struct group *group, void *context);
MUST_USE bool group_list(struct snapshot *snapshot, group_visitor *visit, void *context,
                         struct error *err);

/* These two succeed if they are repeated. */
MUST_USE bool group_create(const struct objects *objects, struct slice name, struct error *err);
MUST_USE bool group_set_member(const struct objects *objects, struct slice group, struct slice user,
                               bool is_member, struct error *err);
/* Fails with ERR_USER_IN_USE while the group has members. */
MUST_USE bool group_delete(const struct objects *objects, struct slice name, struct error *err);
