#include "src/projector/events.h"

#include "keys/records/notification_rules.h"
#include "keys/schema/user_id.h"
#include "src/apps/message/channel.h"
#include "src/object/bucket_settings.h"

static struct slice make_message(struct arena *arena, const struct change_notice *notice,
                                 const struct notification_rule *rule) {
    const struct bucket *bucket = notice->bucket;
    struct version_text version = version_id_text(notice->version->version);
    struct event event = {
        .cause = notice->cause,
        .rule_id = rule->id,
        .bucket = bucket->name,
        .bucket_owner = user_id_name(bucket->record.owner),
        .location = bucket->record.location,
        .key = notice->key,
        .version_id = bucket->record.versioning ? slice_of(version.text) : NO_SLICE,
    };
    if (notice->version->body != BODY_DELETE_MARKER)
        event.object = listed_of(notice->version);
    return message_record_encode(
        arena, &(struct message_record){MESSAGE_EVENT, .content = event_encode(arena, &event)});
}

static bool send_event(struct projection *projection, const struct change_notice *notice,
                       const struct notification_rule *rule, const struct naming_document *document,
                       struct error *err) {
    struct arena *arena = projection->arena;
    struct slice name = notification_rule_channel(rule);
    struct slice value;
    struct channel channel;
    if (!projection_get(projection, channel_record_key(arena, name), &value, err))
        return false;
    if (!channel_decode(name, value, arena, &channel, err))
        return err->code == ERR_NO_SUCH_CHANNEL;
    return !serial_is_meant(channel.record.serial, document->last_serial, document->barred) ||
           !channel_takes_events_of(&channel, notice->bucket->record.owner) ||
           projection_append(projection, key_of(arena, FAMILY_MESSAGE, channel.scope),
                             make_message(arena, notice, rule), err);
}

static bool is_among(struct slice name, const struct slice *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (slice_equal(name, names[i]))
            return true;
    return false;
}

bool events_on_change(struct projection *projection, const struct change_notice *notice,
                      struct error *err) {
    const struct bucket *bucket = notice->bucket;
    if (!notice->cause.kind || !(bucket->record.documents & 1U << DOCUMENT_NOTIFICATIONS))
        return true;
    struct slice value;
    struct naming_document document;
    if (!projection_get(projection,
                        bucket_document_key(projection->arena, bucket, DOCUMENT_NOTIFICATIONS),
                        &value, err) ||
        !bucket_document_decode(value, &document, err))
        return false;
    struct cursor rules = {.rest = document.text};
    struct slice notified[NOTIFICATION_RULES_MAX];
    size_t count = 0;
    for (struct notification_rule rule;
         count < NOTIFICATION_RULES_MAX && notification_rule_next(&rules, &rule);) {
        struct slice name = notification_rule_channel(&rule);
        if (!notification_rule_matches(&rule, notice->cause.kind, notice->key) ||
            is_among(name, notified, count))
            continue;
        notified[count++] = name;
        if (!send_event(projection, notice, &rule, &document, err))
            return false;
    }
    return notification_rules_end(&rules, err);
}
