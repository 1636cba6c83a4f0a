/* members.c holds the handlers that read and change which users a group has. */
#include "keys/schema/name_list.h"
#include "s3api/iam/describe.h"
#include "s3api/iam/handlers.h"
#include "s3api/iam/page.h"
#include "src/iam/users/groups.h"
#include "src/iam/users/user_keys.h"

static bool is_member(struct call *call, struct slice name, const void *group, bool *out,
                      struct error *err) {
    AUTO_ARENA scratch = {0};
    struct entity user;
    if (!entity_get(call->decision->snapshot, ENTITY_USER, name, &scratch, &user, err))
        return false;
    *out = name_list_has(user.user.groups, ((const struct entity *)group)->name);
    return true;
}

bool iam_get_group(struct call *call, struct error *err) {
    enum entity_kind kind = ENTITY_USER;
    struct entity group;
    GArray *names;
    struct page page;
    return call_open(call, &group, err) && describe_whole(call, &group, err) &&
           entity_list(call->decision->snapshot, kind, call->account.id, call->arena, &names,
                       err) &&
           page_pick(call, names, is_member, &group, &page, err) &&
           page_write(call, "Users", &page, describe_listed, &kind, err);
}

bool iam_list_groups_for_user(struct call *call, struct error *err) {
    enum entity_kind kind = ENTITY_GROUP;
    struct entity user;
    struct page page;
    return call_open(call, &user, err) &&
           page_pick(call, page_names(call, user.user.groups), NULL, NULL, &page, err) &&
           page_write(call, "Groups", &page, describe_listed, &kind, err);
}

static bool set_member(struct call *call, bool is_in, struct error *err) {
    struct entity group;
    struct entity found;
    if (!call_open(call, &group, err) || !call_find(call, ENTITY_USER, &found, err) ||
        !entity_require(&found, err))
        return false;
    struct user user = {found.name, found.user};
    struct slice wanted = name_list_set(call->arena, user.record.groups, group.name, is_in);
    return group_replace_memberships(call->decision, &user, wanted, err) &&
           user_write_with_keys(call->decision, &user, err);
}

bool iam_add_member(struct call *call, struct error *err) {
    return set_member(call, true, err);
}

bool iam_remove_member(struct call *call, struct error *err) {
    return set_member(call, false, err);
}
