#include "keys/records/lifecycle_rules.h"

static void put_bound(GString *out, struct size_bound bound) {
    codec_put_varint(out, bound.is_set);
    codec_put_varint(out, bound.bytes);
}

static void take_bound(struct cursor *cursor, struct size_bound *out) {
    out->is_set = cursor_at_most(cursor, true);
    out->bytes = cursor_varint(cursor);
}

static void put_filter(GString *out, const struct lifecycle_filter *filter) {
    codec_put_varint(out, filter->form);
    codec_put_varint(out, filter->prefix.ptr != NULL);
    if (filter->prefix.ptr)
        codec_put_bytes(out, filter->prefix);
    codec_put_bytes(out, filter->tags);
    put_bound(out, filter->above);
    put_bound(out, filter->below);
}

static void take_filter(struct cursor *cursor, struct lifecycle_filter *out) {
    out->form = cursor_at_most(cursor, FILTER_AND);
    out->prefix = cursor_at_most(cursor, true) ? cursor_bytes(cursor) : NO_SLICE;
    out->tags = cursor_bytes(cursor);
    take_bound(cursor, &out->above);
    take_bound(cursor, &out->below);
    /* Validate the tags here: a damaged list would end early, and so match more objects. */
    for (struct slice rest = out->tags, name, value; rest.len && !cursor->failed;)
        cursor->failed = !pair_list_next(&rest, &name, &value);
}

static void put_rule(GString *out, const struct lifecycle_rule *rule) {
    codec_put_bytes(out, rule->id);
    codec_put_varint(out, rule->is_enabled);
    put_filter(out, &rule->filter);
    codec_put_varint(out, rule->expiration);
    codec_put_varint(out, rule->days);
    codec_put_varint(out, rule->date_ms);
    codec_put_varint(out, rule->noncurrent_days);
    codec_put_varint(out, rule->kept_versions);
    codec_put_varint(out, rule->upload_days);
}

static void take_rule(struct cursor *cursor, struct lifecycle_rule *out) {
    out->id = cursor_bytes(cursor);
    out->is_enabled = cursor_at_most(cursor, true);
    take_filter(cursor, &out->filter);
    out->expiration = cursor_at_most(cursor, EXPIRATION_NO_MARKERS);
    out->days = cursor_at_most(cursor, LIFECYCLE_DAYS_MAX);
    out->date_ms = cursor_varint(cursor);
    out->noncurrent_days = cursor_at_most(cursor, LIFECYCLE_DAYS_MAX);
    out->kept_versions = cursor_at_most(cursor, LIFECYCLE_KEPT_VERSIONS_MAX);
    out->upload_days = cursor_at_most(cursor, LIFECYCLE_DAYS_MAX);
}

struct slice lifecycle_rules_encode(struct arena *arena, const struct lifecycle_rules *rules) {
    GString *out = value_begin();
    codec_put_varint(out, rules->transition_minimum);
    codec_put_varint(out, rules->count);
    for (size_t i = 0; i < rules->count; i++)
        put_rule(out, &rules->rules[i]);
    return arena_take(arena, out);
}

bool lifecycle_rules_decode(struct slice text, struct arena *arena, struct lifecycle_rules *out,
                            struct error *err) {
    *out = (struct lifecycle_rules){0};
    if (!text.ptr)
        return true;
    struct cursor cursor = value_open(text);
    enum transition_minimum minimum = cursor_at_most(&cursor, MINIMUM_BY_CLASS);
    size_t count = cursor_at_most(&cursor, LIFECYCLE_RULES_MAX);
    struct lifecycle_rule *rules =
        arena_new(arena, struct lifecycle_rule, cursor.failed ? 0 : count);
    for (size_t i = 0; i < count && !cursor.failed; i++)
        take_rule(&cursor, &rules[i]);
    if (!value_close(&cursor, "a bucket's lifecycle configuration", err))
        return false;
    *out = (struct lifecycle_rules){rules, count, minimum};
    return true;
}
