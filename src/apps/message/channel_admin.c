#include "src/apps/message/channel_admin.h"

#include <inttypes.h>

#include "keys/records/notification_rules.h"
#include "raft/membership/upgrade.h"
#include "src/apps/message/database.h"
#include "src/base/random.h"
#include "src/iam/users/user_rows.h"
#include "src/object/audited.h"
#include "src/object/bucket_settings.h"
#include "src/object/serial.h"

static bool check_name(struct slice name, struct error *err) {
    bool is_valid = name.len > 0 && name.len <= CHANNEL_NAME_MAX && g_ascii_isalnum(name.ptr[0]);
    for (size_t i = 0; i < name.len && is_valid; i++)
        is_valid = g_ascii_isalnum(name.ptr[i]) || (name.ptr[i] && strchr("-_.", name.ptr[i]));
    if (!is_valid)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A channel's name has 1 to %d letters, digits, hyphens, underscores "
                             "and dots, and starts with a letter or digit.",
                             CHANNEL_NAME_MAX);
    return !slice_is(name, "health") ||
           error_explain(err, ERR_INVALID_ARGUMENT, "The name 'health' is taken by a route.");
}

static bool touch_owner(struct decision *decision, struct slice owner, struct error *err) {
    if (slice_is(owner, ROOT_USER))
        return true;
    struct user user;
    if (!user_require(decision, owner, &user, err))
        return false;
    user_write(decision, &user);
    return true;
}

static bool check_channel_limits(struct decision *decision, const struct channel *channel,
                                 struct error *err) {
    struct channel *all;
    size_t count;
    if (!channel_list(decision->snapshot, decision->arena, &all, &count, err))
        return false;
    size_t others = 0;
    size_t webhooks = 0;
    for (size_t i = 0; i < count; i++) {
        if (slice_equal(all[i].name, channel->name))
            continue;
        others++;
        webhooks += all[i].record.webhook_url.len > 0;
    }
    if (others >= CHANNELS_MAX)
        return error_explain(err, ERR_INVALID_REQUEST, "There can be at most %d channels.",
                             CHANNELS_MAX);
    return !channel->record.webhook_url.len || webhooks < WEBHOOKS_MAX ||
           error_explain(err, ERR_INVALID_REQUEST, "There can be at most %d webhooks.",
                         WEBHOOKS_MAX);
}

static bool check_and_write(struct decision *decision, const struct channel *channel,
                            struct error *err) {
    if (channel->record.is_read_once && channel->record.webhook_url.len)
        return error_explain(
            err, ERR_INVALID_ARGUMENT,
            "Reads consume this channel's messages, so a webhook would miss some.");
    if (channel->record.is_database && !channel->record.token_hash.len)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A database cannot be public.");
    channel_write(decision, channel);
    return check_channel_limits(decision, channel, err) &&
           touch_owner(decision, channel->record.owner, err);
}

struct rule_search {
    const struct channel *channel;
    struct snapshot *snapshot;
    struct error *err;
    bool has_no_rule;
};

static bool require_no_rule_in(const struct rule_search *search, const struct bucket *bucket) {
    AUTO_ARENA arena = {0};
    struct naming_document document;
    if (!bucket_read_naming_document(search->snapshot, bucket, DOCUMENT_NOTIFICATIONS, &arena,
                                     &document, search->err))
        return false;
    if (!serial_is_meant(search->channel->record.serial, document.last_serial, document.barred))
        return true;
    struct cursor rules = {.rest = document.text};
    for (struct notification_rule rule; notification_rule_next(&rules, &rule);)
        if (slice_equal(notification_rule_channel(&rule), search->channel->name))
            return error_explain(search->err, ERR_CHANNEL_IN_USE,
                                 "The bucket %.*s sends its events to this channel.",
                                 SLICE_ARGS(bucket->name));
    return notification_rules_end(&rules, search->err);
}

static bool visit_bucket(const struct bucket *bucket, void *context) {
    struct rule_search *search = context;
    search->has_no_rule = require_no_rule_in(search, bucket);
    return search->has_no_rule;
}

static bool require_no_rules(struct snapshot *snapshot, const struct channel *channel,
                             struct error *err) {
    struct rule_search search = {channel, snapshot, err, .has_no_rule = true};
    return bucket_list(snapshot, visit_bucket, &search, err) && search.has_no_rule;
}

static bool require_same(struct arena *arena, const struct channel_record *existing,
                         struct channel_record wanted, struct error *err) {
    wanted.generation = existing->generation;
    wanted.serial = existing->serial;
    wanted.created_ms = existing->created_ms;
    wanted.webhook_url = existing->webhook_url;
    wanted.webhook_key = existing->webhook_key;
    return slice_equal(channel_record_encode(arena, existing),
                       channel_record_encode(arena, &wanted)) ||
           error_code(err, ERR_CHANNEL_EXISTS);
}

struct creation {
    struct cluster *cluster;
    struct channel channel;
};

/* A channel without a serial would get the events of any rule that still names a deleted channel of
 * the same name. Below format level 2, which has no serials, such a name is refused. */
static bool assign_serial(struct decision *decision, struct creation *creation, struct error *err) {
    if (cluster_format(creation->cluster) >= FORMAT_2)
        return serial_take(decision, &creation->channel.record.serial, err);
    return require_no_rules(decision->snapshot, &creation->channel, err);
}

static bool decide_create(struct decision *decision, void *context, struct error *err) {
    struct creation *creation = context;
    const struct channel *wanted = &creation->channel;
    struct channel existing;
    if (channel_require(decision, wanted->name, 0, &existing, err))
        return require_same(decision->arena, &existing.record, wanted->record, err);
    if (err->code != ERR_NO_SUCH_CHANNEL || !assign_serial(decision, creation, err))
        return false;
    struct slice scope = scope_bucket(decision->arena, wanted->name, wanted->record.generation);
    channel_write_floor(decision, scope, &(struct channel_floor){.cleared_position = 0});
    return check_and_write(decision, wanted, err);
}

bool channel_create(const struct objects *objects, struct slice name, struct channel_record record,
                    struct error *err) {
    record.generation = random_id() >> (64 - CHANNEL_GENERATION_BITS) | 1;
    record.created_ms = objects_date_ms(objects);
    if (!check_name(name, err) || !replicas_require_room(objects->replicas, err))
        return false;
    struct creation creation = {objects->cluster, {name, .record = record}};
    if (audited_transact(objects, decide_create, &creation, err))
        return true;
    return err->code == ERR_CHANNEL_IN_USE &&
           upgrade_require(objects->cluster, FORMAT_2, "Reusing a name that a bucket's rules have",
                           err) &&
           audited_transact(objects, decide_create, &creation, err);
}

struct edit_args {
    struct slice name;
    channel_edit_fn *edit;
    void *context;
};

static bool decide_edit(struct decision *decision, void *context, struct error *err) {
    const struct edit_args *args = context;
    struct channel channel;
    return channel_require(decision, args->name, 0, &channel, err) &&
           args->edit(decision, &channel.record, args->context, err) &&
           check_and_write(decision, &channel, err);
}

bool channel_edit(const struct objects *objects, struct slice name, channel_edit_fn *edit,
                  void *context, struct error *err) {
    return audited_transact(objects, decide_edit, &(struct edit_args){name, edit, context}, err);
}

static bool require_no_trail(struct decision *decision, const struct channel *channel,
                             struct error *err) {
    struct row row;
    struct trail_settings settings;
    if (!decision_read(decision, trail_settings_key(), &row, err) ||
        !trail_settings_decode(row.value, &settings, err))
        return false;
    return !slice_equal(settings.channel, channel->name) ||
           settings.channel_generation != channel->record.generation ||
           error_explain(err, ERR_CHANNEL_IN_USE, "The audit trail goes to the channel.");
}

static bool require_unused(struct decision *decision, const struct channel *channel,
                           struct error *err) {
    struct row tail;
    struct channel_totals totals;
    if (!require_no_trail(decision, channel, err) ||
        !decision_read(decision, key_of(decision->arena, FAMILY_MESSAGE, channel->scope), &tail,
                       err) ||
        !channel_read_totals(decision->snapshot, channel, &totals, err))
        return false;
    if (totals.messages)
        return error_explain(err, ERR_CHANNEL_IN_USE,
                             "The channel still holds messages: %" PRIu64 ".", totals.messages);
    if (channel->record.is_database && !database_require_empty(decision, channel->scope, err))
        return false;
    return require_no_rules(decision->snapshot, channel, err);
}

struct delete_args {
    struct cluster *cluster;
    struct channel_deletion deletion;
};

static bool decide_delete(struct decision *decision, void *context, struct error *err) {
    const struct delete_args *args = context;
    const struct channel_deletion *deletion = &args->deletion;
    struct channel channel;
    bool exists = channel_require(decision, deletion->name, 0, &channel, err);
    if (deletion->is_database &&
        (exists ? !channel.record.is_database : err->code == ERR_NO_SUCH_CHANNEL))
        return error_explain(err, ERR_NO_SUCH_CHANNEL, "No database has this name.");
    if (!exists)
        return false;
    if (channel.record.is_database && !deletion->is_database)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "This channel belongs to a database, and goes only with that.");
    txn_delete(decision->txn, channel_record_key(decision->arena, channel.name));
    if (cluster_format(args->cluster) >= FORMAT_2 &&
        !channel_write_former_end(decision, &channel, err))
        return false;
    return deletion->force || require_unused(decision, &channel, err);
}

bool channel_delete(const struct objects *objects, struct channel_deletion deletion,
                    struct error *err) {
    struct delete_args args = {objects->cluster, deletion};
    return audited_transact(objects, decide_delete, &args, err);
}
