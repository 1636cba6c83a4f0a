#include "src/iam/entities/rename.h"

#include "keys/schema/name_list.h"
#include "src/iam/access/account.h"
#include "src/iam/entities/directory.h"
#include "src/iam/users/former_users.h"
#include "src/iam/users/user_accounts.h"
#include "src/object/serial.h"

static bool move_row(struct decision *decision, struct slice from, struct slice to,
                     struct error *err) {
    struct row row;
    if (!decision_read(decision, from, &row, err))
        return false;
    txn_delete(decision->txn, from);
    if (row.value.ptr)
        txn_set(decision->txn, to, row.value);
    return true;
}

static bool move_inline_policies(struct decision *decision, struct entity *entity,
                                 struct slice new_name, struct error *err) {
    struct holder from = entity_as_holder(entity);
    struct holder to = {from.kind, new_name};
    struct slice names = entity_fields(entity).policies->inlined;
    for (struct slice name; name_list_next(&names, &name);)
        if (!move_row(decision, policy_row_key(decision->arena, from, name),
                      policy_row_key(decision->arena, to, name), err))
            return false;
    return true;
}

/* A member that joins meanwhile changes the group's row, which the commit depends on. */
static bool rename_in_members(struct decision *decision, struct slice from, struct slice to,
                              struct error *err) {
    struct arena *arena = decision->arena;
    GArray *names;
    if (!entity_list(decision->snapshot, ENTITY_USER, account_of_name(from), arena, &names, err))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        AUTO_ARENA scratch = {0};
        struct slice name = g_array_index(names, struct slice, i);
        struct entity seen;
        struct user user;
        if (!entity_get(decision->snapshot, ENTITY_USER, name, &scratch, &seen, err))
            return false;
        if (!name_list_has(seen.user.groups, from))
            continue;
        if (!user_require(decision, name, &user, err))
            return false;
        struct slice others = name_list_set(arena, user.record.groups, from, false);
        user.record.groups = name_list_set(arena, others, to, true);
        user_write(decision, &user);
    }
    return true;
}

/* Taking a serial makes this conflict with any creation, which could take the same name. */
static bool rename_group(struct decision *decision, struct entity *group, struct slice name,
                         struct error *err) {
    uint64_t unused;
    if (!serial_take(decision, &unused, err) ||
        !rename_in_members(decision, group->name, name, err))
        return false;
    group->name = name;
    return entity_write(decision, group, err);
}

static bool move_keys(struct decision *decision, const struct user *from, const struct user *to,
                      struct error *err) {
    struct arena *arena = decision->arena;
    GArray *access_keys;
    if (!user_list_keys(decision->snapshot, from, arena, &access_keys, err))
        return false;
    for (size_t i = 0; i < access_keys->len; i++) {
        struct slice access_key = g_array_index(access_keys, struct slice, i);
        struct key_record key;
        if (!user_read_key(decision, access_key, &key, err) ||
            !move_row(decision, added_key_key(arena, from->name, access_key),
                      added_key_key(arena, to->name, access_key), err))
            return false;
        if (key.user.ptr)
            user_write_key(decision, to, (struct key_pair){access_key, key.secret}, key.terms);
    }
    return true;
}

static bool rename_user(struct decision *decision, struct entity *entity, struct slice name,
                        struct error *err) {
    if (!entity->user.traits.is_member)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "Only a user that was created through IAM can be renamed.");
    struct user from = {entity->name, entity->user};
    struct user to = {name, entity->user};
    if (!to.record.profile.first_serial)
        to.record.profile.first_serial = from.record.traits.serial;
    if (!user_require_no_such_key(decision, name, err) ||
        !user_name_was_used(decision, name, &to.record.traits.reuses_name, err) ||
        !serial_take(decision, &to.record.traits.serial, err) ||
        !user_hand_over(decision, &from, user_id_of(decision->arena, &to), err) ||
        !move_keys(decision, &from, &to, err))
        return false;
    txn_delete(decision->txn, former_user_key(decision->arena, name));
    user_write(decision, &to);
    entity->name = name;
    entity->user = to.record;
    return true;
}

bool entity_rename(struct decision *decision, struct entity *entity, struct slice name,
                   struct error *err) {
    if (!directory_require_free(decision, entity->kind, name, entity->name, err) ||
        !move_inline_policies(decision, entity, name, err))
        return false;
    txn_delete(decision->txn, entity_key(decision->arena, entity->kind, entity->name));
    return entity->kind == ENTITY_USER ? rename_user(decision, entity, name, err)
                                       : rename_group(decision, entity, name, err);
}
