#include "src/cli/credential_report.h"

#include "src/admin/reports/fields.h"
#include "src/apps/message/channel.h"
#include "src/iam/users/entity.h"
#include "src/iam/users/user_rows.h"

static void add_user(const struct user *user, void *rows) {
    const struct user_record *record = &user->record;
    json_array_append_new(rows, json_pack("{so sb so so}", "name", json_text(user->name), "enabled",
                                          !record->is_disabled, "access_key",
                                          json_text(record->access_key), "old_access_key",
                                          json_text(record->old_access_key)));
}

static bool list_added_keys(struct snapshot *snapshot, json_t *report, struct error *err) {
    AUTO_ARENA arena = {0};
    json_t *rows = json_array();
    json_object_set_new(report, "added_keys", rows);
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_ADDED_KEY, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct slice access_key = scope_rest(&arena, key_scope(FAMILY_ADDED_KEY, key), SCOPE_NAME);
        struct key_record record;
        if (!user_find_key_record(snapshot, access_key, &arena, &record, err))
            return false;
        json_array_append_new(rows, json_pack("{so so sb}", "access_key", json_text(access_key),
                                              "user", json_text(record.user), "enabled",
                                              !record.terms.is_disabled));
    }
    return scan_status(scan, err);
}

static json_t *describe_channel(const struct channel *channel) {
    const struct channel_record *record = &channel->record;
    return json_pack("{so ss ss sb}", "name", json_text(channel->name), "kind",
                     record->is_database ? "database" : "channel", "access",
                     record->token_hash.len ? "token" : "public", "webhook",
                     record->webhook_url.len > 0);
}

static bool list_entities(struct snapshot *snapshot, enum entity_kind kind, json_t *report,
                          const char *field, struct error *err) {
    AUTO_ARENA arena = {0};
    GArray *names;
    json_t *rows = json_array();
    json_object_set_new(report, field, rows);
    if (!entity_list(snapshot, kind, NO_SLICE, &arena, &names, err))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        struct slice name = g_array_index(names, struct slice, i);
        json_array_append_new(rows, json_pack("{so}", "name", json_text(name)));
    }
    return true;
}

bool credential_report_add(struct cluster *cluster, json_t *report, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    json_t *users = json_array();
    json_t *rows = json_array();
    json_object_set_new(report, "users", users);
    json_object_set_new(report, "channels", rows);
    struct channel *channels;
    size_t count;
    if (!user_list(snapshot, add_user, users, err) || !list_added_keys(snapshot, report, err) ||
        !list_entities(snapshot, ENTITY_ROLE, report, "roles", err) ||
        !list_entities(snapshot, ENTITY_PROVIDER, report, "providers", err) ||
        !channel_list(snapshot, &arena, &channels, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        json_array_append_new(rows, describe_channel(&channels[i]));
    return true;
}
