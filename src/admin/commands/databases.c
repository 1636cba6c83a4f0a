/* Commands on KV databases. */
#include "src/admin/commands/channel_settings.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/apps/message/channel_admin.h"
#include "src/http/sign/bearer.h"
#include "src/iam/users/user_names.h"

bool admin_list_databases(const struct admin_call *call, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct channel *channels;
    size_t count;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !channel_list(snapshot, &arena, &channels, &count, err))
        return false;
    json_t *rows = json_array();
    for (const struct channel *each = channels; each < channels + count; each++)
        if (each->record.is_database)
            json_array_append_new(rows, json_pack("{so so}", "name", json_text(each->name),
                                                  "created", json_date(each->record.created_ms)));
    return call_reply(call, json_pack("{so}", "databases", rows));
}

bool admin_create_database(const struct admin_call *call, struct error *err) {
    struct arena *arena = &call->exchange->request.arena;
    const char *name;
    const char *token = user_random_secret(arena).ptr;
    if (!call_unpack(call, err, "{ss s?s}", "name", &name, "token", &token))
        return false;
    struct channel_record record = channel_settings_default();
    record.is_database = true;
    record.write_format = FORMAT_NONE;
    bool is_done = bearer_hash(slice_of(token), arena, &record.token_hash, err) &&
                   channel_create(call->node->objects, slice_of(name), record, err);
    return call_log(call, is_done, err, "create the database '%s'", name) &&
           call_reply(call, json_pack("{ss ss ss}", "name", name, "token", token, "channel", name));
}

bool admin_delete_database(const struct admin_call *call, struct error *err) {
    struct channel_deletion deletion = {call->name, .is_database = true};
    if (!call_read_force(call, &deletion.force, err))
        return false;
    bool is_done = channel_delete(call->node->objects, deletion, err);
    return call_log(call, is_done, err, "delete the database '%.*s'%s", SLICE_ARGS(call->name),
                    deletion.force ? " by force" : "") &&
           call_reply(call, json_pack("{so}", "deleted", json_text(call->name)));
}
