#include "src/iam/users/groups.h"

#include "raft/membership/upgrade.h"
#include "src/iam/access/account.h"
#include "src/iam/users/user_keys.h"
#include "src/iam/users/user_names.h"
#include "src/object/audited.h"
#include "src/object/serial.h"

static struct slice group_key(struct arena *arena, struct slice name) {
    return key_of(arena, FAMILY_GROUP, scope_name(arena, name));
}

static bool decode(struct slice name, struct row row, struct group *out, struct error *err) {
    *out = (struct group){.name = name};
    return !row.value.ptr || group_record_decode(row.value, &out->record, err);
}

static bool require_present(const struct group *group, struct error *err) {
    return group->record.serial || error_explain(err, ERR_NO_SUCH_USER, "There is no group '%.*s'.",
                                                 SLICE_ARGS(group->name));
}

bool group_find(struct snapshot *snapshot, struct slice name, struct arena *arena,
                struct group *out, struct error *err) {
    struct row row;
    return row_get(snapshot, group_key(arena, name), arena, &row, err) &&
           decode(name, row, out, err) && require_present(out, err);
}

bool group_read(struct decision *decision, struct slice name, struct group *out,
                struct error *err) {
    struct row row;
    return decision_read(decision, group_key(decision->arena, name), &row, err) &&
           decode(name, row, out, err);
}

bool group_require(struct decision *decision, struct slice name, struct group *out,
                   struct error *err) {
    return group_read(decision, name, out, err) && require_present(out, err);
}

bool group_enrol(struct decision *decision, const struct objects *objects, struct group *group,
                 struct error *err) {
    group->record.created_ms = objects->wall_ms();
    return user_check_label(group->name, err) &&
           serial_take(decision, &group->record.serial, err) &&
           user_change_count(decision, FAMILY_GROUP, +1, GROUPS_MAX, "groups", err);
}

void group_write(struct decision *decision, const struct group *group) {
    txn_set(decision->txn, group_key(decision->arena, group->name),
            group_record_encode(decision->arena, &group->record));
}

/* Changes the count of each group that is in `names` and not in `except`. */
static bool count_members(struct decision *decision, struct slice names, struct slice except,
                          int change, struct error *err) {
    for (struct slice name; name_list_next(&names, &name);) {
        struct group group;
        if (name_list_has(except, name))
            continue;
        if (!group_require(decision, name, &group, err))
            return false;
        group.record.members += change;
        group_write(decision, &group);
    }
    return true;
}

bool group_replace_memberships(struct decision *decision, struct user *user, struct slice wanted,
                               struct error *err) {
    if (name_list_count(wanted) > GROUPS_OF_USER_MAX)
        return error_explain(err, ERR_TOO_MANY_USERS, "A user is in at most %d groups.",
                             GROUPS_OF_USER_MAX);
    /* An account's holder chooses its groups' policies, which must give nothing beyond its own
     * rights. Only its own members are bound by those. */
    for (struct slice names = wanted, name; name_list_next(&names, &name);)
        if (!slice_equal(account_of_name(name), account_of_name(user->name)))
            return error_explain(err, ERR_INVALID_ARGUMENT,
                                 "The group and the user are in different accounts.");
    struct slice before = user->record.groups;
    user->record.groups = wanted;
    return count_members(decision, wanted, before, +1, err) &&
           count_members(decision, before, wanted, -1, err);
}

bool group_list(struct snapshot *snapshot, group_visitor *visit, void *context, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_GROUP, NO_SLICE);
    scan_seek(scan, key_after(&arena, family_prefix(FAMILY_GROUP)));
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct group group;
        if (!decode(scope_parse(&arena, key_scope(FAMILY_GROUP, key)).bucket, row, &group, err))
            return false;
        visit(&group, context);
    }
    return scan_status(scan, err);
}

struct group_change {
    const struct objects *objects;
    struct slice group;
    struct slice user;
    bool is_member;
};

static bool decide_create(struct decision *decision, void *context, struct error *err) {
    const struct group_change *change = context;
    struct group group;
    if (!group_read(decision, change->group, &group, err))
        return false;
    if (group.record.serial)
        return true;
    if (!group_enrol(decision, change->objects, &group, err))
        return false;
    group_write(decision, &group);
    return true;
}

bool group_create(const struct objects *objects, struct slice name, struct error *err) {
    return upgrade_require(objects->cluster, FORMAT_2, IDENTITIES_FEATURE, err) &&
           replicas_require_room(objects->replicas, err) &&
           audited_transact(objects, decide_create, &(struct group_change){objects, .group = name},
                            err);
}

static bool decide_set_member(struct decision *decision, void *context, struct error *err) {
    const struct group_change *change = context;
    struct group group;
    struct user user;
    if (!group_require(decision, change->group, &group, err) ||
        !user_require(decision, change->user, &user, err))
        return false;
    struct slice wanted =
        name_list_set(decision->arena, user.record.groups, group.name, change->is_member);
    return group_replace_memberships(decision, &user, wanted, err) &&
           user_write_with_keys(decision, &user, err);
}

bool group_set_member(const struct objects *objects, struct slice group, struct slice user,
                      bool is_member, struct error *err) {
    return audited_transact(objects, decide_set_member,
                            &(struct group_change){objects, group, user, is_member}, err);
}

static bool decide_delete(struct decision *decision, void *context, struct error *err) {
    const struct slice *name = context;
    struct group group;
    if (!group_require(decision, *name, &group, err))
        return false;
    if (group.record.members)
        return error_explain(err, ERR_USER_IN_USE,
                             "The group still has members. Remove them first.");
    txn_delete(decision->txn, group_key(decision->arena, *name));
    return policy_set_clear(decision, (struct holder){HOLDER_GROUP, *name}, &group.record.policies,
                            err) &&
           user_change_count(decision, FAMILY_GROUP, -1, GROUPS_MAX, "groups", err);
}

bool group_delete(const struct objects *objects, struct slice name, struct error *err) {
    return audited_transact(objects, decide_delete, &name, err);
}
