#include "src/backup/catalog.h"

void catalog_release(struct catalog *catalog) {
    g_clear_pointer(&catalog->entries, g_free);
    catalog->count = 0;
}

static void load_entry(const struct archive *archive, uint64_t id, struct catalog_entry *out) {
    AUTO_BACKUP backup = {0};
    out->id = id;
    out->is_readable = archive_load(archive, id, &backup, &out->problem);
    out->origin = archive_load_origin(archive, id, out->is_readable ? &backup : NULL);
    if (!out->is_readable)
        return;
    out->taken_ms = backup.taken_ms;
    out->missing_bytes = backup.missing_bytes;
    out->format = backup.format;
}

bool catalog_load(const struct archive *archive, struct catalog *out, struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!archive_list(archive, &ids, err))
        return false;
    *out = (struct catalog){ids->len, g_new0(struct catalog_entry, ids->len)};
    for (size_t i = 0; i < out->count; i++)
        load_entry(archive, g_array_index(ids, uint64_t, i), &out->entries[i]);
    return true;
}

const struct origin *catalog_find_origin(const struct catalog *catalog,
                                         const struct origin *store) {
    /* Only the last backup of each origin is compared, since a store that was rolled back would
     * still seem to continue the older backups of its former origin. */
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = catalog->count; i-- > 0;) {
        struct origin *origin = &catalog->entries[i].origin;
        bool is_last = g_hash_table_add(seen, &origin->id);
        if (is_last && origin->id != ORIGIN_UNKNOWN && origin_continues(origin, store))
            return origin;
    }
    return NULL;
}

size_t catalog_count_origin(const struct catalog *catalog, uint64_t origin_id) {
    size_t count = 0;
    for (size_t i = 0; i < catalog->count; i++)
        count += catalog->entries[i].origin.id == origin_id;
    return count;
}

static bool is_named(const struct retention_policy *policy, uint64_t origin_id) {
    for (size_t i = 0; i < policy->named_count; i++)
        if (policy->named[i] == origin_id)
            return true;
    return false;
}

/* An unknown origin never matches, since two such backups may come from different stores. */
static bool is_own(const struct catalog *catalog, size_t position) {
    uint64_t own_id = catalog->entries[catalog->count - 1].origin.id;
    return position == catalog->count - 1 ||
           (own_id != ORIGIN_UNKNOWN && catalog->entries[position].origin.id == own_id);
}

void catalog_mark_surplus(struct catalog *catalog, const struct retention_policy *policy) {
    if (policy->keep == 0)
        return;
    uint64_t rank = 0;
    for (size_t i = catalog->count; i-- > 0;)
        if (is_own(catalog, i))
            catalog->entries[i].is_surplus = ++rank > policy->keep;
    for (size_t i = catalog->count; i-- > 0;)
        if (!is_own(catalog, i) && is_named(policy, catalog->entries[i].origin.id))
            catalog->entries[i].is_surplus = ++rank > policy->keep;
}

bool catalog_has_surplus(const struct catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->entries[i].is_surplus)
            return true;
    return false;
}

size_t catalog_count_foreign(const struct catalog *catalog) {
    size_t count = 0;
    for (size_t i = 0; i < catalog->count; i++)
        count += !is_own(catalog, i);
    return count;
}
