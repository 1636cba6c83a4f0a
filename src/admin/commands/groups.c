/* groups.c serves the commands on groups and their members. */
#include "src/iam/users/groups.h"

#include "src/admin/commands/identity_fields.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"

static json_t *describe(const struct group *group) {
    return json_pack("{so sb so}", "name", json_text(group->name), "imported",
                     group->record.is_imported, "created", json_date(group->record.created_ms));
}

static void add_group(const struct group *group, void *rows) {
    json_t *row = describe(group);
    set_number(row, "members", group->record.members);
    json_array_append_new(rows, row);
}

bool admin_list_groups(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    json_auto_t *rows = json_array();
    return cluster_read(call->node->objects->cluster, &snapshot, err) &&
           group_list(snapshot, add_group, rows, err) &&
           call_reply(call, json_pack("{sO}", "groups", rows));
}

struct members {
    struct slice group;
    json_t *names;
};

static void add_if_member(const struct user *user, void *context) {
    const struct members *members = context;
    if (name_list_has(user->record.groups, members->group))
        json_array_append_new(members->names, json_text(user->name));
}

bool admin_show_group(const struct admin_call *call, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct group group;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !group_find(snapshot, call->name, &arena, &group, err))
        return false;
    json_auto_t *report = describe(&group);
    struct members members = {group.name, json_array()};
    json_object_set_new(report, "members", members.names);
    return user_list(snapshot, add_if_member, &members, err) &&
           fields_add_policies(report, snapshot, (struct holder){HOLDER_GROUP, group.name},
                               &group.record.policies, err) &&
           call_reply(call, json_incref(report));
}

bool admin_create_group(const struct admin_call *call, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = group_create(call->node->objects, slice_of(name), err);
    return call_log(call, is_done, err, "create the group '%s'", name) &&
           call_reply(call, json_pack("{ss}", "name", name));
}

bool admin_delete_group(const struct admin_call *call, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = group_delete(call->node->objects, slice_of(name), err);
    return call_log(call, is_done, err, "delete the group '%s'", name) &&
           call_reply(call, json_pack("{ss}", "deleted", name));
}

static bool set_member(const struct admin_call *call, bool is_member, struct error *err) {
    const char *name;
    const char *user;
    if (!call_unpack(call, err, "{ss ss}", "name", &name, "user", &user))
        return false;
    bool is_done =
        group_set_member(call->node->objects, slice_of(name), slice_of(user), is_member, err);
    return call_log(call, is_done, err, "%s '%s' %s the group '%s'", is_member ? "add" : "remove",
                    user, is_member ? "to" : "from", name) &&
           call_reply(call,
                      json_pack("{ss ss sb}", "name", name, "user", user, "member", is_member));
}

bool admin_add_member(const struct admin_call *call, struct error *err) {
    return set_member(call, true, err);
}

bool admin_remove_member(const struct admin_call *call, struct error *err) {
    return set_member(call, false, err);
}
