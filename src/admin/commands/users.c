/* users.c serves the commands on users and their keys. */
#include "src/admin/commands/identity_fields.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/iam/access/account.h"
#include "src/iam/sessions/session_key.h"
#include "src/iam/users/user_accounts.h"

static json_t *describe(const struct user *user) {
    const struct user_record *record = &user->record;
    json_t *row = json_object();
    json_object_set_new(row, "name", json_text(user->name));
    json_object_set_new(row, "enabled", json_boolean(!record->is_disabled));
    json_object_set_new(row, "access_key", json_text(record->access_key));
    json_object_set_new(row, "old_access_key", json_text(record->old_access_key));
    json_object_set_new(row, "email", json_text(record->email));
    json_object_set_new(row, "can_create_buckets",
                        json_boolean(!record->traits.cannot_create_buckets));
    json_object_set_new(row, "confined", json_boolean(record->traits.is_confined));
    AUTO_ARENA arena = {0};
    struct slice account =
        record->traits.account ? account_id_of(&arena, record->traits.account) : NO_SLICE;
    json_object_set_new(row, "holds_account", json_text(account));
    json_object_set_new(row, "imported", json_boolean(record->is_imported));
    json_object_set_new(row, "created", json_string(date_iso(record->created_ms).text));
    return row;
}

static void add_user(const struct user *user, void *rows) {
    json_array_append_new(rows, describe(user));
}

bool admin_list_users(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    json_auto_t *rows = json_array();
    return cluster_read(call->node->objects->cluster, &snapshot, err) &&
           user_list(snapshot, add_user, rows, err) &&
           call_reply(call, json_pack("{sO}", "users", rows));
}

static bool add_keys(json_t *report, struct snapshot *snapshot, const struct user *user,
                     struct error *err) {
    AUTO_ARENA arena = {0};
    GArray *access_keys;
    if (!user_list_keys(snapshot, user, &arena, &access_keys, err))
        return false;
    json_t *rows = json_array();
    json_object_set_new(report, "keys", rows);
    for (size_t i = 0; i < access_keys->len; i++) {
        struct slice access_key = g_array_index(access_keys, struct slice, i);
        struct key_record record;
        if (!user_find_key_record(snapshot, access_key, &arena, &record, err))
            return false;
        if (!fields_add_key(rows, snapshot, access_key, &record, err))
            return false;
    }
    return true;
}

bool admin_show_user(const struct admin_call *call, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct user user;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !user_find(snapshot, call->name, &arena, &user, err))
        return false;
    json_auto_t *report = describe(&user);
    json_object_set_new(report, "groups", fields_of_names(user.record.groups));
    json_object_set_new(report, "boundary", json_text(user.record.policies.boundary));
    return fields_add_policies(report, snapshot, (struct holder){HOLDER_USER, user.name},
                               &user.record.policies, err) &&
           add_keys(report, snapshot, &user, err) && call_reply(call, json_incref(report));
}

static bool reply_pair(const struct admin_call *call, const char *name, struct key_pair pair) {
    return call_reply(call,
                      json_pack("{ss so so}", "name", name, "access_key",
                                json_text(pair.access_key), "secret_key", json_text(pair.secret)));
}

bool admin_create_user(const struct admin_call *call, struct error *err) {
    const char *name;
    const char *email = NULL;
    const char *access_key = NULL;
    const char *secret = NULL;
    int can_create = false;
    if (!call_unpack(call, err, "{ss s?s s?s s?s s?b}", "name", &name, "email", &email,
                     "access_key", &access_key, "secret_key", &secret, "can_create_buckets",
                     &can_create))
        return false;
    struct new_user user = {slice_of(name), slice_of(email),
                            fields_make_pair(call, access_key, secret), can_create};
    bool is_done = fields_require_not_root(call, user.pair.access_key, err) &&
                   user_create(call->node->objects, &user, err);
    return call_log(call, is_done, err, "create the user '%s'", name) &&
           reply_pair(call, name, user.pair);
}

bool admin_set_user(const struct admin_call *call, struct error *err) {
    const char *name;
    int can_create;
    if (!call_unpack(call, err, "{ss sb}", "name", &name, "can_create_buckets", &can_create))
        return false;
    bool is_done = user_set_creates_buckets(call->node->objects, slice_of(name), can_create, err);
    return call_log(call, is_done, err, "%s the user '%s' to create buckets",
                    can_create ? "allow" : "forbid", name) &&
           call_reply(call, json_pack("{ss sb}", "name", name, "can_create_buckets", can_create));
}

bool admin_rotate(const struct admin_call *call, struct error *err) {
    const char *name;
    const char *access_key = NULL;
    const char *secret = NULL;
    int keeps_old = false;
    if (!call_unpack(call, err, "{ss s?s s?s s?b}", "name", &name, "access_key", &access_key,
                     "secret_key", &secret, "keep_old", &keeps_old))
        return false;
    struct key_pair pair = fields_make_pair(call, access_key, secret);
    bool is_done = fields_require_not_root(call, pair.access_key, err) &&
                   user_rotate(call->node->objects, slice_of(name), pair, keeps_old, err);
    return call_log(call, is_done, err, "rotate the keys of '%s'%s", name,
                    keeps_old ? ", keeping the old" : "") &&
           reply_pair(call, name, pair);
}

bool admin_drop_old_key(const struct admin_call *call, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = user_drop_old_key(call->node->objects, slice_of(name), err);
    return call_log(call, is_done, err, "drop the old key of '%s'", name) &&
           call_reply(call, json_pack("{ss sn}", "name", name, "old_access_key"));
}

static bool set_enabled(const struct admin_call *call, bool is_enabled, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = user_set_disabled(call->node->objects, slice_of(name), !is_enabled, err);
    return call_log(call, is_done, err, "%s the user '%s'", is_enabled ? "enable" : "disable",
                    name) &&
           call_reply(call, json_pack("{ss sb}", "name", name, "enabled", is_enabled));
}

bool admin_disable_user(const struct admin_call *call, struct error *err) {
    return set_enabled(call, false, err);
}

bool admin_enable_user(const struct admin_call *call, struct error *err) {
    return set_enabled(call, true, err);
}

static bool set_confined(const struct admin_call *call, bool is_confined, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = user_set_confined(call->node->objects, slice_of(name), is_confined, err);
    return call_log(call, is_done, err, "%s the user '%s'", is_confined ? "confine" : "release",
                    name) &&
           call_reply(call, json_pack("{ss sb}", "name", name, "confined", is_confined));
}

bool admin_confine_user(const struct admin_call *call, struct error *err) {
    return set_confined(call, true, err);
}

bool admin_release_user(const struct admin_call *call, struct error *err) {
    return set_confined(call, false, err);
}

bool admin_open_account(const struct admin_call *call, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct user user;
    bool is_done = user_open_account(call->node->objects, slice_of(name), err);
    return call_log(call, is_done, err, "give the user '%s' an account", name) &&
           cluster_read(call->node->objects->cluster, &snapshot, err) &&
           user_find(snapshot, slice_of(name), &arena, &user, err) &&
           call_reply(call,
                      json_pack("{ss so}", "name", name, "account",
                                json_text(account_id_of(&arena, user.record.traits.account))));
}

bool admin_end_sessions(const struct admin_call *call, struct error *err) {
    bool is_done = session_key_discard(call->node->objects, err);
    return call_log(call, is_done, err, "end all sessions") &&
           call_reply(call, json_pack("{sb}", "ended", true));
}

bool admin_delete_user(const struct admin_call *call, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = user_delete(call->node->objects, slice_of(name), err);
    return call_log(call, is_done, err, "delete the user '%s'", name) &&
           call_reply(call, json_pack("{ss}", "deleted", name));
}
