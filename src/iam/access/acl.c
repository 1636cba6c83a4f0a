#include "src/iam/access/acl.h"

static bool is_default(const struct acl *acl, struct slice owner) {
    const struct acl_entry *only = acl->entries;
    return !acl->headers.len && acl->count == 1 && only->grantee == GRANTEE_USER &&
           only->permission == PERMISSION_FULL_CONTROL && slice_equal(only->user, owner);
}

static void put_entries(GString *out, const struct acl *acl, bool of_users) {
    for (const struct acl_entry *entry = acl->entries; entry < acl->entries + acl->count; entry++) {
        if ((entry->grantee == GRANTEE_USER) != of_users)
            continue;
        codec_put_varint(out, entry->grantee);
        codec_put_varint(out, entry->permission);
        codec_put_bytes(out, entry->user);
    }
}

struct slice acl_encode(struct arena *arena, const struct acl *acl, struct slice owner) {
    if (is_default(acl, owner))
        return SLICE("");
    GString *out = g_string_new(NULL);
    codec_put_bytes(out, acl->headers);
    put_entries(out, acl, false);
    put_entries(out, acl, true);
    return arena_take(arena, out);
}

static struct cursor open_entries(struct slice stored, struct slice *headers) {
    struct cursor cursor = {.rest = stored};
    *headers = cursor_bytes(&cursor);
    return cursor;
}

static bool next_entry(struct cursor *cursor, struct acl_entry *out) {
    out->grantee = cursor_at_most(cursor, GRANTEE_ANY_USER);
    out->permission = cursor_at_most(cursor, PERMISSION_FULL_CONTROL);
    out->user = cursor_bytes(cursor);
    return !cursor->failed;
}

void acl_decode(struct slice stored, struct slice owner, struct acl *out) {
    struct cursor cursor = open_entries(stored, &out->headers);
    out->count = 0;
    while (out->count < ACL_ENTRIES_MAX && next_entry(&cursor, &out->entries[out->count]))
        out->count++;
    if (!stored.len)
        out->entries[out->count++] =
            (struct acl_entry){GRANTEE_USER, PERMISSION_FULL_CONTROL, owner};
}

static bool entry_applies_to(const struct acl_entry *entry, struct slice user,
                             bool ignores_groups) {
    if (entry->grantee == GRANTEE_USER)
        return user.ptr && slice_equal(entry->user, user);
    return !ignores_groups && (entry->grantee == GRANTEE_EVERYONE || user.ptr);
}

bool acl_permits(struct slice stored, struct slice user, enum permission permission,
                 bool ignores_groups) {
    struct slice headers;
    struct cursor cursor = open_entries(stored, &headers);
    struct acl_entry entry;
    while (permission && next_entry(&cursor, &entry))
        if ((entry.permission == permission || entry.permission == PERMISSION_FULL_CONTROL) &&
            entry_applies_to(&entry, user, ignores_groups))
            return true;
    return false;
}

bool acl_is_public(struct slice stored) {
    struct slice headers;
    struct cursor cursor = open_entries(stored, &headers);
    struct acl_entry entry;
    while (next_entry(&cursor, &entry))
        if (entry.grantee != GRANTEE_USER)
            return true;
    return false;
}

bool acl_is_shared(struct slice stored, struct slice user) {
    struct slice headers;
    struct cursor cursor = open_entries(stored, &headers);
    struct acl_entry entry;
    while (next_entry(&cursor, &entry))
        if (!entry_applies_to(&entry, user, true))
            return true;
    return false;
}

struct slice acl_owner_of(const struct bucket_record *bucket, const struct attributes *object) {
    return object->owner.len && bucket->ownership != OWNERSHIP_ENFORCED ? object->owner
                                                                        : bucket->owner;
}
