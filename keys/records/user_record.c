#include "keys/records/user_record.h"

#include "keys/schema/name_list.h"

/* Fields that are all zero are left out at the end of a record, unless `has_more` follow. */
static void put_traits(GString *out, const struct user_traits *traits, bool has_more) {
    if (!traits->serial && !traits->cannot_create_buckets && !traits->reuses_name && !has_more)
        return;
    codec_put_varint(out, traits->serial);
    codec_put_varint(out, traits->cannot_create_buckets);
    codec_put_varint(out, traits->reuses_name);
}

static void take_traits(struct cursor *cursor, struct user_traits *out) {
    *out = (struct user_traits){0};
    if (!cursor_has_more(cursor))
        return;
    out->serial = cursor_varint(cursor);
    out->cannot_create_buckets = cursor_at_most(cursor, 1);
    out->reuses_name = cursor_at_most(cursor, 1);
}

static void put_policy_set(GString *out, const struct policy_set *set) {
    codec_put_bytes(out, set->attached);
    codec_put_bytes(out, set->inlined);
}

static void take_policy_set(struct cursor *cursor, struct policy_set *out) {
    out->attached = name_list_take(cursor);
    out->inlined = name_list_take(cursor);
}

struct slice user_record_encode(struct arena *arena, const struct user_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->created_ms);
    codec_put_varint(out, record->is_disabled);
    codec_put_bytes(out, record->email);
    codec_put_bytes(out, record->access_key);
    codec_put_bytes(out, record->old_access_key);
    bool has_more = record->traits.is_confined || record->is_imported || record->groups.len ||
                    record->policies.attached.len || record->policies.inlined.len;
    put_traits(out, &record->traits, has_more);
    if (has_more) {
        codec_put_varint(out, record->traits.is_confined);
        codec_put_varint(out, record->is_imported);
        codec_put_bytes(out, record->groups);
        put_policy_set(out, &record->policies);
    }
    return arena_take(arena, out);
}

bool user_record_decode(struct slice value, struct user_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    *out = (struct user_record){0};
    out->created_ms = cursor_varint(&cursor);
    out->is_disabled = cursor_at_most(&cursor, 1);
    out->email = cursor_bytes(&cursor);
    out->access_key = cursor_bytes(&cursor);
    out->old_access_key = cursor_bytes(&cursor);
    take_traits(&cursor, &out->traits);
    if (cursor_has_more(&cursor)) {
        out->traits.is_confined = cursor_at_most(&cursor, 1);
        out->is_imported = cursor_at_most(&cursor, 1);
        out->groups = name_list_take(&cursor);
        take_policy_set(&cursor, &out->policies);
    }
    return value_close(&cursor, "a user's record", err);
}

struct slice key_record_encode(struct arena *arena, const struct key_record *record) {
    GString *out = value_begin();
    codec_put_bytes(out, record->user);
    codec_put_bytes(out, record->secret);
    codec_put_varint(out, record->is_disabled);
    const struct key_terms *terms = &record->terms;
    bool has_more = record->traits.is_confined || record->user_has_policies || terms->is_disabled ||
                    terms->is_imported || terms->has_policy || terms->expires_ms ||
                    terms->description.len;
    put_traits(out, &record->traits, has_more);
    if (has_more) {
        codec_put_varint(out, record->traits.is_confined);
        codec_put_varint(out, record->user_has_policies);
        codec_put_varint(out, terms->is_disabled);
        codec_put_varint(out, terms->is_imported);
        codec_put_varint(out, terms->has_policy);
        codec_put_varint(out, terms->expires_ms);
        codec_put_bytes(out, terms->description);
    }
    return arena_take(arena, out);
}

bool key_record_decode(struct slice value, struct key_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    *out = (struct key_record){0};
    out->user = cursor_bytes(&cursor);
    out->secret = cursor_bytes(&cursor);
    out->is_disabled = cursor_at_most(&cursor, 1);
    take_traits(&cursor, &out->traits);
    if (cursor_has_more(&cursor)) {
        out->traits.is_confined = cursor_at_most(&cursor, 1);
        out->user_has_policies = cursor_at_most(&cursor, 1);
        out->terms.is_disabled = cursor_at_most(&cursor, 1);
        out->terms.is_imported = cursor_at_most(&cursor, 1);
        out->terms.has_policy = cursor_at_most(&cursor, 1);
        out->terms.expires_ms = cursor_varint(&cursor);
        out->terms.description = cursor_bytes(&cursor);
    }
    return value_close(&cursor, "an access key's record", err);
}

struct slice email_record_encode(struct arena *arena, struct slice user) {
    GString *out = value_begin();
    codec_put_bytes(out, user);
    return arena_take(arena, out);
}

bool email_record_decode(struct slice value, struct slice *user, struct error *err) {
    struct cursor cursor = value_open(value);
    *user = cursor_bytes(&cursor);
    return value_close(&cursor, "an email address's record", err);
}

struct slice group_record_encode(struct arena *arena, const struct group_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->serial);
    codec_put_varint(out, record->created_ms);
    codec_put_varint(out, record->is_imported);
    codec_put_varint(out, record->members);
    put_policy_set(out, &record->policies);
    return arena_take(arena, out);
}

bool group_record_decode(struct slice value, struct group_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->serial = cursor_varint(&cursor);
    out->created_ms = cursor_varint(&cursor);
    out->is_imported = cursor_at_most(&cursor, 1);
    out->members = cursor_varint(&cursor);
    take_policy_set(&cursor, &out->policies);
    return value_close(&cursor, "a group's record", err);
}

struct slice policy_record_encode(struct arena *arena, const struct policy_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->serial);
    codec_put_varint(out, record->created_ms);
    codec_put_varint(out, record->updated_ms);
    codec_put_varint(out, record->attachments);
    codec_put_varint(out, record->dialect);
    codec_put_bytes(out, record->text);
    return arena_take(arena, out);
}

bool policy_record_decode(struct slice value, struct policy_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->serial = cursor_varint(&cursor);
    out->created_ms = cursor_varint(&cursor);
    out->updated_ms = cursor_varint(&cursor);
    out->attachments = cursor_varint(&cursor);
    out->dialect = cursor_at_most(&cursor, DIALECT_MINIO_KEY);
    out->text = cursor_bytes(&cursor);
    return value_close(&cursor, "an identity policy's record", err);
}
