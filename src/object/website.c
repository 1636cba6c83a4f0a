#include "src/object/website.h"

#include "raft/membership/upgrade.h"
#include "src/base/codec.h"

enum {
    STATUS_MAX = 599
};

static void put_optional(GString *out, struct slice text) {
    codec_put_varint(out, text.ptr != NULL);
    if (text.ptr)
        codec_put_bytes(out, text);
}

static struct slice take_optional(struct cursor *cursor) {
    return cursor_at_most(cursor, 1) ? cursor_bytes(cursor) : NO_SLICE;
}

struct slice website_encode(struct arena *arena, const struct website *site) {
    GString *out = g_string_new(NULL);
    put_optional(out, site->index);
    put_optional(out, site->error_key);
    codec_put_varint(out, site->rule_count);
    for (size_t i = 0; i < site->rule_count; i++) {
        const struct website_rule *rule = &site->rules[i];
        put_optional(out, rule->prefix);
        codec_put_varint(out, rule->error_status);
        put_optional(out, rule->protocol);
        put_optional(out, rule->host);
        put_optional(out, rule->new_prefix);
        put_optional(out, rule->new_key);
        codec_put_varint(out, rule->status);
    }
    return arena_take(arena, out);
}

static void take_rule(struct cursor *cursor, struct website_rule *out) {
    out->prefix = take_optional(cursor);
    out->error_status = (unsigned)cursor_at_most(cursor, STATUS_MAX);
    out->protocol = take_optional(cursor);
    out->host = take_optional(cursor);
    out->new_prefix = take_optional(cursor);
    out->new_key = take_optional(cursor);
    out->status = (unsigned)cursor_at_most(cursor, STATUS_MAX);
}

static bool redirects_all(const struct website *site) {
    return site->rule_count == 1 && !site->rules->prefix.ptr && !site->rules->error_status;
}

bool website_decode(struct slice text, struct arena *arena, struct website *out,
                    struct error *err) {
    struct cursor cursor = {.rest = text};
    out->index = take_optional(&cursor);
    out->error_key = take_optional(&cursor);
    size_t count = cursor_at_most(&cursor, WEBSITE_RULES_MAX);
    out->rule_count = cursor.failed ? 0 : count;
    out->rules = arena_new(arena, struct website_rule, out->rule_count);
    for (size_t i = 0; i < out->rule_count; i++)
        take_rule(&cursor, &out->rules[i]);
    return (cursor_done(&cursor) && (out->index.len || redirects_all(out))) ||
           error_set(err, ERR_CORRUPT, "a website's configuration is damaged");
}

bool website_put(const struct objects *objects, const struct bucket *bucket,
                 const struct website *site, struct error *err) {
    AUTO_ARENA arena = {0};
    return upgrade_require(objects->cluster, FORMAT_2, "A website", err) &&
           bucket_put_document(objects, bucket, DOCUMENT_WEBSITE, website_encode(&arena, site),
                               err);
}

bool website_read(struct snapshot *snapshot, const struct bucket *bucket, struct arena *arena,
                  struct website *out, struct error *err) {
    struct slice text;
    if (!bucket_read_document(snapshot, bucket, DOCUMENT_WEBSITE, arena, &text, err))
        return false;
    return text.ptr ? website_decode(text, arena, out, err) : error_code(err, ERR_NO_WEBSITE);
}

const struct website_rule *website_find_rule(const struct website *site, struct slice key,
                                             unsigned error_status) {
    for (size_t i = 0; i < site->rule_count; i++) {
        const struct website_rule *rule = &site->rules[i];
        if (rule->error_status == error_status &&
            (!rule->prefix.len || slice_starts_with(key, rule->prefix)))
            return rule;
    }
    return NULL;
}
