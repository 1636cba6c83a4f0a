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

void policy_set_put(GString *out, const struct policy_set *set) {
    codec_put_bytes(out, set->attached);
    codec_put_bytes(out, set->inlined);
}

void policy_set_take(struct cursor *cursor, struct policy_set *out) {
    out->attached = name_list_take(cursor);
    out->inlined = name_list_take(cursor);
}

void profile_put(GString *out, const struct profile *profile) {
    codec_put_bytes(out, profile->path);
    codec_put_bytes(out, profile->description);
    codec_put_bytes(out, profile->tags);
    codec_put_varint(out, profile->first_serial);
}

void profile_take(struct cursor *cursor, struct profile *out) {
    out->path = cursor_bytes(cursor);
    out->description = cursor_bytes(cursor);
    out->tags = cursor_bytes(cursor);
    out->first_serial = cursor_varint(cursor);
}

static bool has_profile(const struct profile *profile) {
    return profile->path.len || profile->description.len || profile->tags.len ||
           profile->first_serial;
}

static bool has_iam_fields(const struct user_record *record) {
    return record->traits.is_member || record->traits.account || record->policies.boundary.len ||
           has_profile(&record->profile);
}

bool user_record_is_needed(const struct user_record *record) {
    return record->groups.len || record->policies.attached.len || record->policies.inlined.len ||
           has_iam_fields(record);
}

struct slice user_record_encode(struct arena *arena, const struct user_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->created_ms);
    codec_put_varint(out, record->is_disabled);
    codec_put_bytes(out, record->email);
    codec_put_bytes(out, record->access_key);
    codec_put_bytes(out, record->old_access_key);
    bool has_more =
        record->traits.is_confined || record->is_imported || user_record_is_needed(record);
    put_traits(out, &record->traits, has_more);
    if (has_more) {
        codec_put_varint(out, record->traits.is_confined);
        codec_put_varint(out, record->is_imported);
        codec_put_bytes(out, record->groups);
        policy_set_put(out, &record->policies);
    }
    if (has_iam_fields(record)) {
        codec_put_varint(out, record->traits.is_member);
        codec_put_varint(out, record->traits.account);
        codec_put_bytes(out, record->account_holder);
        codec_put_bytes(out, record->policies.boundary);
        profile_put(out, &record->profile);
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
        policy_set_take(&cursor, &out->policies);
    }
    if (cursor_has_more(&cursor)) {
        out->traits.is_member = cursor_at_most(&cursor, 1);
        out->traits.account = cursor_varint(&cursor);
        out->account_holder = cursor_bytes(&cursor);
        out->policies.boundary = cursor_bytes(&cursor);
        profile_take(&cursor, &out->profile);
    }
    return value_close(&cursor, "a user's record", err);
}

struct slice key_record_encode(struct arena *arena, const struct key_record *record) {
    GString *out = value_begin();
    codec_put_bytes(out, record->user);
    codec_put_bytes(out, record->secret);
    codec_put_varint(out, record->is_disabled);
    const struct key_terms *terms = &record->terms;
    bool has_more = record->traits.is_confined || record->needs_user_record || terms->is_disabled ||
                    terms->is_imported || terms->has_policy || terms->expires_ms ||
                    terms->description.len || terms->created_ms;
    put_traits(out, &record->traits, has_more);
    if (has_more) {
        codec_put_varint(out, record->traits.is_confined);
        codec_put_varint(out, record->needs_user_record);
        codec_put_varint(out, terms->is_disabled);
        codec_put_varint(out, terms->is_imported);
        codec_put_varint(out, terms->has_policy);
        codec_put_varint(out, terms->expires_ms);
        codec_put_bytes(out, terms->description);
    }
    if (terms->created_ms)
        codec_put_varint(out, terms->created_ms);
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
        out->needs_user_record = cursor_at_most(&cursor, 1);
        out->terms.is_disabled = cursor_at_most(&cursor, 1);
        out->terms.is_imported = cursor_at_most(&cursor, 1);
        out->terms.has_policy = cursor_at_most(&cursor, 1);
        out->terms.expires_ms = cursor_varint(&cursor);
        out->terms.description = cursor_bytes(&cursor);
    }
    if (cursor_has_more(&cursor))
        out->terms.created_ms = cursor_varint(&cursor);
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
    policy_set_put(out, &record->policies);
    if (has_profile(&record->profile))
        profile_put(out, &record->profile);
    return arena_take(arena, out);
}

bool group_record_decode(struct slice value, struct group_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    *out = (struct group_record){0};
    out->serial = cursor_varint(&cursor);
    out->created_ms = cursor_varint(&cursor);
    out->is_imported = cursor_at_most(&cursor, 1);
    out->members = cursor_varint(&cursor);
    policy_set_take(&cursor, &out->policies);
    if (cursor_has_more(&cursor))
        profile_take(&cursor, &out->profile);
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
    if (record->version || record->last_version || record->boundaries ||
        has_profile(&record->profile)) {
        codec_put_varint(out, record->version);
        codec_put_varint(out, record->last_version);
        codec_put_bytes(out, record->other_versions);
        codec_put_varint(out, record->boundaries);
        profile_put(out, &record->profile);
    }
    return arena_take(arena, out);
}

bool policy_record_decode(struct slice value, struct policy_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    *out = (struct policy_record){0};
    out->serial = cursor_varint(&cursor);
    out->created_ms = cursor_varint(&cursor);
    out->updated_ms = cursor_varint(&cursor);
    out->attachments = cursor_varint(&cursor);
    out->dialect = cursor_at_most(&cursor, DIALECT_MINIO_KEY);
    out->text = cursor_bytes(&cursor);
    if (cursor_has_more(&cursor)) {
        out->version = cursor_varint(&cursor);
        out->last_version = cursor_varint(&cursor);
        out->other_versions = name_list_take(&cursor);
        out->boundaries = cursor_varint(&cursor);
        profile_take(&cursor, &out->profile);
    }
    return value_close(&cursor, "an identity policy's record", err);
}
