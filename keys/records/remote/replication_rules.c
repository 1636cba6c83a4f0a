#include "keys/records/remote/replication_rules.h"

#include "keys/schema/value.h"

static void put_rule(GString *out, const struct replication_rule *rule) {
    codec_put_bytes(out, rule->id);
    codec_put_varint(out, rule->is_enabled);
    codec_put_varint(out, rule->priority);
    codec_put_varint(out, rule->has_prefix);
    codec_put_bytes(out, rule->prefix);
    codec_put_bytes(out, rule->tags);
    codec_put_varint(out, rule->sends_markers);
    codec_put_varint(out, rule->states_existing);
    codec_put_varint(out, rule->destination);
    codec_put_bytes(out, rule->storage_class);
}

static void take_rule(struct cursor *cursor, size_t destination_count,
                      struct replication_rule *out) {
    out->id = cursor_bytes(cursor);
    out->is_enabled = cursor_at_most(cursor, 1);
    out->priority = cursor_varint(cursor);
    out->has_prefix = cursor_at_most(cursor, 1);
    out->prefix = cursor_bytes(cursor);
    out->tags = cursor_bytes(cursor);
    out->sends_markers = cursor_at_most(cursor, 1);
    out->states_existing = cursor_at_most(cursor, 1);
    out->destination = cursor_varint(cursor);
    out->storage_class = cursor_bytes(cursor);
    cursor->failed |= out->destination >= destination_count;
}

struct slice replication_rules_encode(struct arena *arena, const struct replication_rules *rules) {
    GString *out = g_string_new(NULL);
    codec_put_bytes(out, rules->remote);
    codec_put_varint(out, rules->remote_serial);
    codec_put_varint(out, rules->is_by_root);
    codec_put_varint(out, rules->has_filters);
    codec_put_varint(out, rules->destination_count);
    for (size_t i = 0; i < rules->destination_count; i++) {
        codec_put_fixed(out, rules->destinations[i].id, 8);
        codec_put_bytes(out, rules->destinations[i].bucket);
    }
    codec_put_varint(out, rules->count);
    for (size_t i = 0; i < rules->count; i++)
        put_rule(out, &rules->list[i]);
    return arena_take(arena, out);
}

bool replication_rules_decode(struct slice document, struct arena *arena,
                              struct replication_rules *out, struct error *err) {
    *out = (struct replication_rules){0};
    if (!document.ptr)
        return true;
    struct cursor cursor = {.rest = document};
    out->remote = cursor_bytes(&cursor);
    out->remote_serial = cursor_varint(&cursor);
    out->is_by_root = cursor_at_most(&cursor, 1);
    out->has_filters = cursor_at_most(&cursor, 1);
    out->destination_count = cursor_at_most(&cursor, DESTINATIONS_MAX);
    for (size_t i = 0; i < out->destination_count; i++) {
        out->destinations[i].id = cursor_fixed(&cursor, 8);
        out->destinations[i].bucket = cursor_bytes(&cursor);
    }
    out->count = cursor_at_most(&cursor, REPLICATION_RULES_MAX);
    out->list = arena_new(arena, struct replication_rule, out->count);
    for (size_t i = 0; i < out->count; i++)
        take_rule(&cursor, out->destination_count, &out->list[i]);
    return value_close(&cursor, "a bucket's replication rules", err);
}

static bool has_tags(struct slice tags, struct slice wanted) {
    for (struct slice name, value; pair_list_next(&wanted, &name, &value);) {
        struct slice found = pair_list_find(tags, name);
        if (!found.ptr || !slice_equal(found, value))
            return false;
    }
    return true;
}

const struct replication_rule *replication_rule_for(const struct replication_rules *rules,
                                                    size_t destination, struct slice key,
                                                    const struct manifest *version) {
    if (version->provenance != PROVENANCE_CLIENT)
        return NULL;
    /* A copy that exists follows even the change that takes the rule's tag away. */
    bool is_sent =
        receipts_find(version->receipts, rules->destinations[destination].id).destination;
    bool is_marker = version->body == BODY_DELETE_MARKER;
    const struct replication_rule *best = NULL;
    for (size_t i = 0; i < rules->count; i++) {
        const struct replication_rule *rule = &rules->list[i];
        if (rule->is_enabled && rule->destination == destination &&
            (!best || rule->priority > best->priority) && slice_starts_with(key, rule->prefix) &&
            ((is_sent && !is_marker) || has_tags(version->attributes.tags, rule->tags)))
            best = rule;
    }
    return best && (!is_marker || best->sends_markers) ? best : NULL;
}

bool replication_is_owed(const struct replication_rules *rules, size_t destination,
                         struct slice key, const struct manifest *version) {
    struct receipt receipt = receipts_find(version->receipts, rules->destinations[destination].id);
    return !receipt_is_current(&receipt, &version->attributes) &&
           replication_rule_for(rules, destination, key, version);
}

bool replication_is_owed_anywhere(const struct replication_rules *rules, struct slice key,
                                  const struct manifest *version) {
    for (size_t i = 0; i < rules->destination_count; i++)
        if (replication_is_owed(rules, i, key, version))
            return true;
    return false;
}
