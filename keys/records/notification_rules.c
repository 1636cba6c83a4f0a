#include "keys/records/notification_rules.h"

void notification_rule_put(GString *out, const struct notification_rule *rule) {
    codec_put_bytes(out, rule->id);
    codec_put_bytes(out, rule->arn);
    codec_put_bytes(out, rule->event_names);
    codec_put_varint(out, rule->events);
    codec_put_bytes(out, rule->filters);
}

bool notification_rule_next(struct cursor *cursor, struct notification_rule *out) {
    if (!cursor_has_more(cursor))
        return false;
    out->id = cursor_bytes(cursor);
    out->arn = cursor_bytes(cursor);
    out->event_names = cursor_bytes(cursor);
    out->events = cursor_varint(cursor);
    out->filters = cursor_bytes(cursor);
    return !cursor->failed;
}

bool notification_rules_end(const struct cursor *cursor, struct error *err) {
    return value_close(cursor, "a bucket's notification rules", err);
}

struct slice notification_rule_channel(const struct notification_rule *rule) {
    struct slice field = NO_SLICE;
    for (struct slice rest = rule->arn; rest.ptr;)
        field = slice_split(&rest, ':');
    return field;
}

static bool filter_matches(struct slice filter, struct slice text, struct slice key) {
    if (slice_is_any_case(filter, "prefix"))
        return slice_starts_with(key, text);
    return key.len >= text.len && slice_equal(slice_skip(key, key.len - text.len), text);
}

bool notification_rule_matches(const struct notification_rule *rule, enum event_kind kind,
                               struct slice key) {
    if (!(rule->events & EVENT_BIT(kind)))
        return false;
    AUTO_ARENA arena = {0};
    struct slice filter;
    struct slice text;
    for (struct slice list = rule->filters; pair_list_next(&list, &filter, &text);)
        if (!filter_matches(filter, text, key) &&
            !filter_matches(filter, text, event_escape_key(&arena, key)))
            return false;
    return true;
}
