/* users.c serves the commands on users and their keys. */
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/iam/users/user_accounts.h"
#include "src/iam/users/user_names.h"

static void add_user(const struct user *user, void *rows) {
    const struct user_record *record = &user->record;
    json_t *row = json_object();
    json_object_set_new(row, "name", json_text(user->name));
    json_object_set_new(row, "enabled", json_boolean(!record->is_disabled));
    json_object_set_new(row, "access_key", json_text(record->access_key));
    json_object_set_new(row, "old_access_key", json_text(record->old_access_key));
    json_object_set_new(row, "email", json_text(record->email));
    json_object_set_new(row, "can_create_buckets",
                        json_boolean(!record->traits.cannot_create_buckets));
    json_object_set_new(row, "created", json_string(date_iso(record->created_ms).text));
    json_array_append_new(rows, row);
}

bool admin_list_users(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    json_auto_t *rows = json_array();
    return cluster_read(call->node->objects->cluster, &snapshot, err) &&
           user_list(snapshot, add_user, rows, err) &&
           call_reply(call, json_pack("{sO}", "users", rows));
}

/* A key that is NULL is replaced by a random one. */
static struct key_pair make_pair(const struct admin_call *call, const char *access_key,
                                 const char *secret) {
    struct arena *arena = &call->exchange->request.arena;
    return (struct key_pair){access_key ? slice_of(access_key) : user_random_access_key(arena),
                             secret ? slice_of(secret) : user_random_secret(arena)};
}

static bool differs_from_root(const struct admin_call *call, struct key_pair pair,
                              struct error *err) {
    return !slice_is(pair.access_key, call->service->root.access_key) ||
           error_explain(err, ERR_USER_EXISTS, "This is the root access key.");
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
    struct new_user user = {slice_of(name), slice_of(email), make_pair(call, access_key, secret),
                            can_create};
    bool is_done =
        differs_from_root(call, user.pair, err) && user_create(call->node->objects, &user, err);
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
    struct key_pair pair = make_pair(call, access_key, secret);
    bool is_done = differs_from_root(call, pair, err) &&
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

bool admin_delete_user(const struct admin_call *call, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = user_delete(call->node->objects, slice_of(name), err);
    return call_log(call, is_done, err, "delete the user '%s'", name) &&
           call_reply(call, json_pack("{ss}", "deleted", name));
}
