#include "src/iam/users/policy_cache.h"

#include "src/base/hash/crc.h"
#include "src/iam/users/policy_rows.h"

static struct slot {
    GMutex lock;
    struct cached_policy *entry;
} slots[POLICY_CACHE_SLOTS], identity_slots[IDENTITY_CACHE_SLOTS];

static void clear_entry(void *entry) {
    arena_release(&((struct cached_policy *)entry)->arena);
}

void cached_policy_unref(struct cached_policy *entry) {
    if (entry)
        g_atomic_rc_box_release_full(entry, clear_entry);
}

static struct cached_policy *get(struct slot *slot) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slot->lock);
    return slot->entry ? g_atomic_rc_box_acquire(slot->entry) : NULL;
}

static void put(struct slot *slot, struct cached_policy *entry) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slot->lock);
    cached_policy_unref(slot->entry);
    slot->entry = g_atomic_rc_box_acquire(entry);
}

bool policy_cache_parse(struct slice text, struct slice bucket, struct cached_policy **out,
                        struct error *err) {
    struct slot *slot = &slots[crc_32c(0, bucket) % POLICY_CACHE_SLOTS];
    struct cached_policy *entry = get(slot);
    if (entry && slice_equal(entry->policy->bucket, bucket) && slice_equal(entry->text, text)) {
        *out = entry;
        return true;
    }
    cached_policy_unref(entry);
    entry = g_atomic_rc_box_new0(struct cached_policy);
    struct arena *arena = &entry->arena;
    entry->text = arena_copy(arena, text);
    if (!policy_parse(entry->text, arena_copy(arena, bucket), arena, &entry->policy, err)) {
        cached_policy_unref(entry);
        return false;
    }
    put(slot, entry);
    *out = entry;
    return true;
}

bool policy_cache_parse_row(struct slice row_key, struct row row, struct cached_policy **out,
                            struct error *err) {
    struct slot *slot = &identity_slots[crc_32c(0, row_key) % IDENTITY_CACHE_SLOTS];
    struct cached_policy *entry = get(slot);
    if (entry && entry->versionstamp == row.versionstamp && slice_equal(entry->row_key, row_key)) {
        *out = entry;
        return true;
    }
    cached_policy_unref(entry);
    entry = g_atomic_rc_box_new0(struct cached_policy);
    entry->row_key = arena_copy(&entry->arena, row_key);
    entry->versionstamp = row.versionstamp;
    struct policy_record record;
    if (!policy_record_decode(row.value, &record, err) ||
        !policy_record_parse(&record, &entry->arena, &entry->policy, err)) {
        cached_policy_unref(entry);
        return false;
    }
    put(slot, entry);
    *out = entry;
    return true;
}
