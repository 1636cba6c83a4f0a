/* keys.c serves the commands on single access keys. Only the reply to adding one holds a secret. */
#include "src/admin/commands/identity_fields.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"

bool admin_list_keys(const struct admin_call *call, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err))
        return false;
    json_auto_t *rows = json_array();
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_ACCESS_KEY, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct key_record record;
        if (!key_record_decode(row.value, &record, err))
            return false;
        struct slice access_key = scope_parse(&arena, key_scope(FAMILY_ACCESS_KEY, key)).bucket;
        if (!fields_add_key(rows, snapshot, access_key, &record, err))
            return false;
    }
    return scan_status(scan, err) && call_reply(call, json_pack("{sO}", "keys", rows));
}

bool admin_show_key(const struct admin_call *call, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct key_record record;
    struct policy_record policy;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !user_find_key_record(snapshot, call->name, &arena, &record, err))
        return false;
    json_auto_t *rows = json_array();
    if (!fields_add_key(rows, snapshot, call->name, &record, err))
        return false;
    json_t *report = json_array_get(rows, 0);
    if (record.terms.has_policy) {
        struct holder holder = {HOLDER_KEY, call->name};
        if (!policy_find(snapshot, holder, NO_SLICE, &arena, &policy, err))
            return false;
        fields_add_document(report, &policy);
    }
    return call_reply(call, json_incref(report));
}

bool admin_add_key(const struct admin_call *call, struct error *err) {
    const char *user;
    const char *access_key = NULL;
    const char *secret = NULL;
    const char *expires = NULL;
    const char *description = NULL;
    const char *document = NULL;
    if (!call_unpack(call, err, "{ss s?s s?s s?s s?s s?s}", "user", &user, "access_key",
                     &access_key, "secret_key", &secret, "expires", &expires, "description",
                     &description, "document", &document))
        return false;
    uint64_t now_ms = call->node->objects->wall_ms();
    struct added_key key = {slice_of(user),
                            fields_make_pair(call, access_key, secret),
                            {.description = slice_of(description), .created_ms = now_ms},
                            {.updated_ms = now_ms, .text = slice_of(document)}};
    if (!fields_read_expiry(expires, &key.terms.expires_ms, err))
        return false;
    if (expires && key.terms.expires_ms <= now_ms)
        return error_explain(err, ERR_INVALID_ARGUMENT, "This expiry has passed.");
    bool is_done = fields_require_not_root(call, key.pair.access_key, err) &&
                   key_add(call->node->objects, &key, err);
    return call_log(call, is_done, err, "add a key to '%s'", user) &&
           call_reply(call, json_pack("{ss so so so}", "user", user, "access_key",
                                      json_text(key.pair.access_key), "secret_key",
                                      json_text(key.pair.secret), "expires",
                                      json_date(key.terms.expires_ms)));
}

/* Text that is no access key may be a secret that was given in the wrong place. */
static const char *loggable(const char *access_key, bool is_done) {
    return is_done ? access_key : "that was given";
}

static bool set_enabled(const struct admin_call *call, bool is_enabled, struct error *err) {
    const char *access_key;
    if (!call_unpack(call, err, "{ss}", "access_key", &access_key))
        return false;
    bool is_done = key_set_disabled(call->node->objects, slice_of(access_key), !is_enabled, err);
    return call_log(call, is_done, err, "%s the key %s", is_enabled ? "enable" : "disable",
                    loggable(access_key, is_done)) &&
           call_reply(call, json_pack("{ss sb}", "access_key", access_key, "enabled", is_enabled));
}

bool admin_disable_key(const struct admin_call *call, struct error *err) {
    return set_enabled(call, false, err);
}

bool admin_enable_key(const struct admin_call *call, struct error *err) {
    return set_enabled(call, true, err);
}

bool admin_remove_key(const struct admin_call *call, struct error *err) {
    const char *access_key;
    if (!call_unpack(call, err, "{ss}", "access_key", &access_key))
        return false;
    bool is_done = key_remove(call->node->objects, slice_of(access_key), err);
    return call_log(call, is_done, err, "remove the key %s", loggable(access_key, is_done)) &&
           call_reply(call, json_pack("{ss}", "removed", access_key));
}
