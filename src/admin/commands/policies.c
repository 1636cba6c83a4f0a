/* policies.c serves the commands on identity policies and their attachments. */
#include "src/admin/commands/identity_fields.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/iam/users/groups.h"
#include "src/iam/users/identity_policies.h"

static json_t *describe(struct slice name, const struct policy_record *record) {
    return json_pack("{so sI sb so}", "name", json_text(name), "attachments",
                     (json_int_t)record->attachments, "imported", record->dialect != DIALECT_AWS,
                     "updated", json_date(record->updated_ms));
}

static void add_policy(struct slice name, const struct policy_record *record, void *rows) {
    json_array_append_new(rows, describe(name, record));
}

bool admin_list_policies(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    json_auto_t *rows = json_array();
    return cluster_read(call->node->objects->cluster, &snapshot, err) &&
           policy_list_managed(snapshot, add_policy, rows, err) &&
           call_reply(call, json_pack("{sO}", "policies", rows));
}

struct holders {
    struct slice policy;
    json_t *users;
    json_t *groups;
};

static void add_user_if_attached(const struct user *user, void *context) {
    const struct holders *holders = context;
    if (name_list_has(user->record.policies.attached, holders->policy))
        json_array_append_new(holders->users, json_text(user->name));
}

static void add_group_if_attached(const struct group *group, void *context) {
    const struct holders *holders = context;
    if (name_list_has(group->record.policies.attached, holders->policy))
        json_array_append_new(holders->groups, json_text(group->name));
}

bool admin_show_policy(const struct admin_call *call, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct policy_record record;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !policy_find(snapshot, MANAGED, call->name, &arena, &record, err))
        return false;
    json_auto_t *report = describe(call->name, &record);
    fields_add_document(report, &record);
    struct holders holders = {call->name, json_array(), json_array()};
    json_object_set_new(report, "users", holders.users);
    json_object_set_new(report, "groups", holders.groups);
    return user_list(snapshot, add_user_if_attached, &holders, err) &&
           group_list(snapshot, add_group_if_attached, &holders, err) &&
           call_reply(call, json_incref(report));
}

struct policy_call {
    const char *name;
    const char *user;
    const char *group;
    const char *document;
    struct holder holder;
};

static bool read_call(const struct admin_call *call, bool has_document, struct policy_call *out,
                      struct error *err) {
    *out = (struct policy_call){0};
    if (!call_unpack(call, err, has_document ? "{ss s?s s?s ss}" : "{ss s?s s?s}", "name",
                     &out->name, "user", &out->user, "group", &out->group, "document",
                     &out->document))
        return false;
    if (out->user)
        out->holder = (struct holder){HOLDER_USER, slice_of(out->user)};
    if (out->group)
        out->holder = (struct holder){HOLDER_GROUP, slice_of(out->group)};
    return !out->user || !out->group ||
           error_explain(err, ERR_INVALID_ARGUMENT, "Give either --user or --group.");
}

/* Logs the command, and answers with `done` as the field that holds the policy's name. */
static bool conclude(const struct admin_call *call, const struct policy_call *policy,
                     const char *verb, const char *done, bool is_done, struct error *err) {
    static const char *const relations[] = {
        [HOLDER_NONE] = "", [HOLDER_USER] = " for the user ", [HOLDER_GROUP] = " for the group "};
    return call_log(call, is_done, err, "%s the policy '%s'%s%.*s", verb, policy->name,
                    relations[policy->holder.kind], SLICE_ARGS(policy->holder.name)) &&
           call_reply(call, json_pack("{ss ss* ss*}", done, policy->name, "user", policy->user,
                                      "group", policy->group));
}

bool admin_put_policy(const struct admin_call *call, struct error *err) {
    struct policy_call policy;
    if (!read_call(call, true, &policy, err))
        return false;
    bool is_done = identity_policy_put(call->node->objects, policy.holder, slice_of(policy.name),
                                       slice_of(policy.document), err);
    return conclude(call, &policy, "put", "name", is_done, err);
}

bool admin_delete_policy(const struct admin_call *call, struct error *err) {
    struct policy_call policy;
    if (!read_call(call, false, &policy, err))
        return false;
    bool is_done =
        identity_policy_delete(call->node->objects, policy.holder, slice_of(policy.name), err);
    return conclude(call, &policy, "delete", "deleted", is_done, err);
}

static bool set_attached(const struct admin_call *call, bool is_attached, struct error *err) {
    struct policy_call policy;
    if (!read_call(call, false, &policy, err))
        return false;
    if (policy.holder.kind == HOLDER_NONE)
        return error_explain(err, ERR_INVALID_ARGUMENT, "Give either --user or --group.");
    bool is_done = identity_policy_attach(call->node->objects, policy.holder, slice_of(policy.name),
                                          is_attached, err);
    return conclude(call, &policy, is_attached ? "attach" : "detach",
                    is_attached ? "attached" : "detached", is_done, err);
}

bool admin_attach_policy(const struct admin_call *call, struct error *err) {
    return set_attached(call, true, err);
}

bool admin_detach_policy(const struct admin_call *call, struct error *err) {
    return set_attached(call, false, err);
}
