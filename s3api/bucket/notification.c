/* notification.c holds the handlers that get and put a bucket's notification rules. Each rule sends
 * events to a channel, which the XML names by the ARN of an SQS queue. */
#include "keys/records/notification_rules.h"

#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/apps/message/channel.h"
#include "src/object/bucket_settings.h"

#define ROOT "NotificationConfiguration"
#define RULE "QueueConfiguration"

enum {
    ID_BYTES_MAX = 255,
    ARN_BYTES_MAX = 255,
    ARN_FIELDS = 6,
    EVENT_NAMES_MAX = 32,
};

static void write_filters(GString *out, struct slice filters) {
    xml_open(out, "Filter");
    xml_open(out, "S3Key");
    for (struct slice name, value; pair_list_next(&filters, &name, &value);) {
        xml_open(out, "FilterRule");
        xml_slice(out, "Name", name);
        xml_slice(out, "Value", value);
        xml_close(out, "FilterRule");
    }
    xml_close(out, "S3Key");
    xml_close(out, "Filter");
}

bool handle_get_notification(struct request *request, struct error *err) {
    struct cursor rules = {0};
    if (!bucket_read_document(request->view.snapshot, &request->bucket, DOCUMENT_NOTIFICATIONS,
                              request->arena, &rules.rest, err))
        return false;
    GString *out = reply_xml(request, ROOT);
    for (struct notification_rule rule; notification_rule_next(&rules, &rule);) {
        xml_open(out, RULE);
        xml_slice(out, "Id", rule.id);
        xml_slice(out, "Queue", rule.arn);
        for (struct slice names = rule.event_names; names.len;)
            xml_slice(out, "Event", slice_split(&names, ' '));
        if (rule.filters.len)
            write_filters(out, rule.filters);
        xml_close(out, RULE);
    }
    xml_close(out, ROOT);
    return notification_rules_end(&rules, err);
}

static bool read_arn(const struct xml_node *node, struct notification_rule *out,
                     struct error *err) {
    out->arn = xml_value(node, "Queue");
    struct slice fields[ARN_FIELDS];
    struct slice rest = out->arn;
    for (size_t i = 0; i < ARN_FIELDS; i++)
        fields[i] = slice_split(&rest, ':');
    bool is_valid = !rest.ptr && slice_is(fields[0], "arn") && slice_is(fields[2], "sqs") &&
                    fields[ARN_FIELDS - 1].len;
    return (is_valid && out->arn.len <= ARN_BYTES_MAX) ||
           error_explain(
               err, ERR_INVALID_ARGUMENT,
               "A queue's ARN is arn:aws:sqs:REGION:ACCOUNT:CHANNEL, in at most %d bytes.",
               ARN_BYTES_MAX);
}

static bool read_events(const struct xml_node *parent, struct arena *arena,
                        struct notification_rule *out, struct error *err) {
    size_t count = xml_count(parent, "Event");
    if (count < 1 || count > EVENT_NAMES_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A rule names 1 to %d events.",
                             EVENT_NAMES_MAX);
    xml_for_each(node, parent, "Event") {
        struct slice name = slice_trim(node->text);
        event_set events = event_set_named(name);
        if (!events)
            return error_explain(err, ERR_INVALID_ARGUMENT, "Talus has no event '%.*s'.",
                                 SLICE_ARGS(slice_head(name, 100)));
        out->events |= events;
        out->event_names = arena_join(arena, arena_join(arena, out->event_names, name), SLICE(" "));
    }
    return true;
}

static bool read_filter(const struct xml_node *node, GString *list, struct error *err) {
    if (!xml_require_shape(node, "Name! Value!", err) || !xml_require_leaves(node, err))
        return false;
    struct slice name = xml_value(node, "Name");
    /* The value is not trimmed, because blanks are part of a key. */
    struct slice value = xml_find(node->first_child, "Value")->text;
    bool is_prefix = slice_is_any_case(name, "prefix");
    if (!is_prefix && !slice_is_any_case(name, "suffix"))
        return error_explain(err, ERR_INVALID_ARGUMENT, "A filter's name is prefix or suffix.");
    if (value.len > KEY_BYTES_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A filter has at most %d bytes.",
                             KEY_BYTES_MAX);
    struct slice earlier = slice_of_string(list);
    for (struct slice other, text; pair_list_next(&earlier, &other, &text);)
        if (slice_is_any_case(other, "prefix") == is_prefix)
            return error_explain(err, ERR_INVALID_ARGUMENT,
                                 "A rule has at most one prefix and one suffix.");
    pair_list_add(list, name, value);
    return true;
}

static bool read_filters(const struct xml_node *rule, GString *list, struct error *err) {
    xml_for_each(filter, rule, "Filter") {
        if (!xml_require_shape(filter, "S3Key", err))
            return false;
        xml_for_each(key, filter, "S3Key") {
            if (!xml_require_shape(key, "FilterRule*", err))
                return false;
            xml_for_each(node, key, "FilterRule") {
                if (!read_filter(node, list, err))
                    return false;
            }
        }
    }
    return true;
}

static bool read_id(const struct xml_node *node, struct slice earlier_rules, struct arena *arena,
                    struct notification_rule *out, struct error *err) {
    out->id = xml_value(node, "Id");
    if (!out->id.len) {
        g_autofree char *uuid = g_uuid_string_random();
        out->id = arena_copy(arena, slice_of(uuid));
    }
    if (out->id.len > ID_BYTES_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A rule's Id has at most %d bytes.",
                             ID_BYTES_MAX);
    struct cursor rules = {.rest = earlier_rules};
    for (struct notification_rule other; notification_rule_next(&rules, &other);)
        if (slice_equal(other.id, out->id))
            return error_explain(err, ERR_INVALID_ARGUMENT, "Two rules have the same Id.");
    return true;
}

static bool read_rule(const struct xml_node *node, struct arena *arena, GString *rules,
                      struct error *err) {
    struct notification_rule rule = {0};
    g_autoptr(GString) filters = g_string_new(NULL);
    if (!xml_require_shape(node, "Id Queue! Event* Filter", err) ||
        !read_id(node, slice_of_string(rules), arena, &rule, err) || !read_arn(node, &rule, err) ||
        !read_events(node, arena, &rule, err) || !read_filters(node, filters, err))
        return false;
    rule.filters = slice_of_string(filters);
    notification_rule_put(rules, &rule);
    return true;
}

static bool check_root(const struct xml_node *root, struct error *err) {
    static const char *const others[] = {"TopicConfiguration", "CloudFunctionConfiguration",
                                         "LambdaFunctionConfiguration", "EventBridgeConfiguration"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (xml_count(root, others[i]))
            return error_explain(err, ERR_NOT_IMPLEMENTED,
                                 "Talus does not support <%s>: name a channel in a <" RULE ">.",
                                 others[i]);
    return xml_require_shape(root, RULE "*", err) &&
           (xml_count(root, RULE) <= NOTIFICATION_RULES_MAX ||
            error_explain(err, ERR_INVALID_ARGUMENT, "A bucket has at most %d rules.",
                          NOTIFICATION_RULES_MAX));
}

/* A missing channel and a forbidden channel get the same error, so that a user learns nothing about
 * other users' channels. */
static bool require_writable_channel(struct decision *decision, const struct bucket *bucket,
                                     struct slice name, uint64_t *serial, struct error *err) {
    struct channel channel;
    bool exists = channel_require(decision, name, 0, &channel, err);
    if (!exists && err->code != ERR_NO_SUCH_CHANNEL)
        return false;
    if (!exists || !channel_takes_events_of(&channel, bucket->record.owner))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "There is no channel '%.*s' that the bucket's owner may write.",
                             SLICE_ARGS(slice_head(name, CHANNEL_NAME_MAX)));
    channel_write(decision, &channel);
    *serial = channel.record.serial;
    return true;
}

/* Whether an edit of the rules keeps this rule unchanged. Such a rule must not start to feed a
 * newer channel of the same name. Putting all the same rules again is no edit: it binds them to the
 * channels that exist now. */
static bool is_carried_over(struct slice old_text, struct slice text,
                            const struct notification_rule *rule) {
    g_autoptr(GString) stored = g_string_new(NULL);
    notification_rule_put(stored, rule);
    return old_text.len && !slice_equal(old_text, text) &&
           memmem(old_text.ptr, old_text.len, stored->str, stored->len);
}

static bool set_rules(struct decision *decision, struct bucket *bucket, void *context,
                      struct error *err) {
    struct slice text = slice_of_string(context);
    struct naming_document old;
    if (!bucket_read_naming_document(decision->snapshot, bucket, DOCUMENT_NOTIFICATIONS,
                                     decision->arena, &old, err))
        old = (struct naming_document){0};
    g_autoptr(GString) barred = g_string_new(NULL);
    struct cursor rules = {.rest = text};
    for (struct notification_rule rule; notification_rule_next(&rules, &rule);) {
        uint64_t serial = 0;
        if (!require_writable_channel(decision, bucket, notification_rule_channel(&rule), &serial,
                                      err))
            return false;
        if (!serial_is_meant(serial, old.last_serial, old.barred) &&
            is_carried_over(old.text, text, &rule))
            codec_put_varint(barred, serial);
    }
    if (text.len)
        return bucket_set_naming_document(decision, bucket, DOCUMENT_NOTIFICATIONS, text,
                                          slice_of_string(barred), err);
    bucket_set_document(decision, bucket, DOCUMENT_NOTIFICATIONS, NO_SLICE);
    return true;
}

bool handle_put_notification(struct request *request, struct error *err) {
    const struct xml_node *root;
    if (!body_parse(request, ROOT, &root, err) || !check_root(root, err))
        return false;
    g_autoptr(GString) rules = g_string_new(NULL);
    xml_for_each(node, root, RULE) {
        if (!read_rule(node, request->arena, rules, err))
            return false;
    }
    return bucket_edit(request->objects, &request->bucket, set_rules, rules, err) &&
           reply_status(request, 200);
}
