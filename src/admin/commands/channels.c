/* channels.c serves the commands on channels, on their webhooks, and on KV databases. Each database
 * is stored as a channel. */
#include "src/admin/commands/channel_settings.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/apps/message/channel_admin.h"
#include "src/http/sign/bearer.h"
#include "src/iam/users/user_names.h"
#include "src/object/crypto/secret.h"
#include "src/projector/webhook.h"

/* Appends the channel's row to a list, if it belongs there. */
typedef bool add_row_fn(struct vault *vault, struct snapshot *snapshot,
                        const struct channel *channel, json_t *rows, struct error *err);

static bool reply_list(const struct admin_call *call, const char *name, add_row_fn *add_row,
                       struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct channel *channels;
    size_t count;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !channel_list(snapshot, &arena, &channels, &count, err))
        return false;
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        if (!add_row(call->node->objects->vault, snapshot, &channels[i], rows, err))
            return false;
    return call_reply(call, json_pack("{sO}", name, rows));
}

static bool describe(struct vault *vault, struct snapshot *snapshot, const struct channel *channel,
                     json_t *out, struct error *err) {
    struct channel_totals totals;
    if (!channel_read_totals(snapshot, channel, &totals, err))
        return false;
    json_object_set_new(out, "name", json_text(channel->name));
    set_number(out, "messages", totals.messages);
    set_number(out, "stored_bytes", totals.bytes);
    set_number(out, "undelivered", totals.undelivered);
    AUTO_ARENA arena = {0};
    struct channel_record shown = channel->record;
    struct error ignored;
    if (!secret_open(vault, shown.webhook_url, &arena, &shown.webhook_url, &ignored))
        shown.webhook_url = SLICE("(sealed under another TALUS_MASTER_KEY)");
    channel_settings_describe(&shown, out);
    return true;
}

static bool add_channel(struct vault *vault, struct snapshot *snapshot,
                        const struct channel *channel, json_t *rows, struct error *err) {
    json_t *row = json_object();
    json_array_append_new(rows, row);
    return describe(vault, snapshot, channel, row, err);
}

bool admin_list_channels(const struct admin_call *call, struct error *err) {
    return reply_list(call, "channels", add_channel, err);
}

static bool add_database(struct vault *vault G_GNUC_UNUSED, struct snapshot *snapshot G_GNUC_UNUSED,
                         const struct channel *channel, json_t *rows,
                         struct error *err G_GNUC_UNUSED) {
    if (channel->record.is_database)
        json_array_append_new(rows, json_pack("{so so}", "name", json_text(channel->name),
                                              "created", json_date(channel->record.created_ms)));
    return true;
}

bool admin_list_databases(const struct admin_call *call, struct error *err) {
    return reply_list(call, "databases", add_database, err);
}

struct change {
    const struct admin_call *call;
    const char *name;
    const char *token; /* NULL if it is not given. */
    int is_public;
    bool is_new;
};

static bool read_change(const struct admin_call *call, struct change *out, struct error *err) {
    out->call = call;
    return call_unpack(call, err, "{ss s?s s?b *}", "name", &out->name, "token", &out->token,
                       "public", &out->is_public) &&
           (!out->token || !out->is_public ||
            error_explain(err, ERR_INVALID_ARGUMENT, "A public channel has no token."));
}

static bool apply_change(struct decision *decision G_GNUC_UNUSED, struct channel_record *record,
                         void *context, struct error *err) {
    const struct change *change = context;
    if (change->is_public)
        record->token_hash = NO_SLICE;
    return channel_settings_read(change->call, change->is_new, record, err) &&
           (!change->token ||
            bearer_hash(slice_of(change->token), &change->call->exchange->request.arena,
                        &record->token_hash, err));
}

bool admin_create_channel(const struct admin_call *call, struct error *err) {
    struct change change = {.is_new = true};
    if (!read_change(call, &change, err))
        return false;
    if (!change.token && !change.is_public)
        change.token = user_random_secret(&call->exchange->request.arena).ptr;
    struct channel_record record = channel_settings_default();
    bool is_done = apply_change(NULL, &record, &change, err) &&
                   channel_create(call->node->objects, slice_of(change.name), record, err);
    return call_log(call, is_done, err, "create the %schannel '%s'",
                    change.is_public ? "public " : "", change.name) &&
           call_reply(
               call,
               json_pack("{ss ss? so}", "name", change.name, "token", change.token, "queue_arn",
                         json_sprintf("arn:aws:sqs:us-east-1:000000000000:%s", change.name)));
}

static bool reply_channel(const struct admin_call *call, const char *name, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(call->node->objects->cluster);
    struct channel channel;
    json_auto_t *row = json_object();
    return channel_find(snapshot, slice_of(name), 0, &call->exchange->request.arena, &channel,
                        err) &&
           describe(call->node->objects->vault, snapshot, &channel, row, err) &&
           call_reply(call, json_incref(row));
}

bool admin_set_channel(const struct admin_call *call, struct error *err) {
    struct change change = {.is_new = false};
    if (!read_change(call, &change, err))
        return false;
    bool is_done =
        channel_edit(call->node->objects, slice_of(change.name), apply_change, &change, err);
    return call_log(call, is_done, err, "change the channel '%s'%s", change.name,
                    change.is_public ? " to public" : "") &&
           reply_channel(call, change.name, err);
}

bool admin_delete_channel(const struct admin_call *call, struct error *err) {
    bool force;
    if (!call_read_force(call, &force, err))
        return false;
    bool is_done = channel_delete(call->node->objects,
                                  (struct channel_deletion){call->name, .force = force}, err);
    return call_log(call, is_done, err, "delete the channel '%.*s'%s", SLICE_ARGS(call->name),
                    force ? " by force" : "") &&
           call_reply(call, json_pack("{so}", "deleted", json_text(call->name)));
}

struct webhook {
    struct vault *vault;
    struct slice url;
    struct slice key;
};

/* The URL is sealed too, since it often holds a secret. */
static bool set_webhook(struct decision *decision, struct channel_record *record, void *context,
                        struct error *err) {
    const struct webhook *webhook = context;
    return secret_seal(webhook->vault, decision, webhook->url, &record->webhook_url, err) &&
           secret_seal(webhook->vault, decision, webhook->key, &record->webhook_key, err);
}

/* The URL is not logged, since webhook URLs often hold a secret. */
bool admin_attach_webhook(const struct admin_call *call, struct error *err) {
    struct arena *arena = &call->exchange->request.arena;
    const char *name;
    const char *url;
    const char *secret = webhook_random_secret(arena).ptr;
    if (!call_unpack(call, err, "{ss ss s?s}", "name", &name, "url", &url, "secret", &secret))
        return false;
    struct webhook webhook = {call->node->objects->vault, .url = slice_of(url)};
    bool is_done = webhook_check_url(url, err) &&
                   webhook_read_secret(slice_of(secret), arena, &webhook.key, err) &&
                   channel_edit(call->node->objects, slice_of(name), set_webhook, &webhook, err);
    return call_log(call, is_done, err, "attach a webhook to the channel '%s'", name) &&
           call_reply(call,
                      json_pack("{ss ss ss}", "name", name, "webhook", url, "secret", secret));
}

bool admin_detach_webhook(const struct admin_call *call, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = channel_edit(call->node->objects, slice_of(name), set_webhook,
                                &(struct webhook){.url = NO_SLICE}, err);
    return call_log(call, is_done, err, "detach the webhook of the channel '%s'", name) &&
           call_reply(call, json_pack("{ss sn}", "name", name, "webhook"));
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
