#include "src/object/read/version_walk.h"

#include "src/object/version/head.h"

/* A scan of one of the two families that the walk merges. */
struct family_scan {
    struct scan *scan;
    struct slice base;
    bool needs_step;
    bool has_row;
    struct slice key;
    struct row row;
};

struct version_walk {
    struct arena arena;
    struct arena step_arena;
    struct family_scan current;
    struct family_scan older;
    /* The scope, without the bucket's, of the last key whose latest version the walk has passed. */
    GString *last_object;
};

void version_walk_close(struct version_walk *walk) {
    g_clear_pointer(&walk->current.scan, scan_close);
    g_clear_pointer(&walk->older.scan, scan_close);
    g_string_free(walk->last_object, TRUE);
    arena_release(&walk->step_arena);
    arena_release(&walk->arena);
    g_free(walk);
}

static void open_family_scan(struct family_scan *cursor, struct snapshot *snapshot,
                             struct slice base, const struct list_query *query,
                             struct arena *arena) {
    *cursor = (struct family_scan){.base = base, .needs_step = true};
    cursor->scan = scan_open(snapshot, listing_first_key(query, base, arena),
                             listing_past_prefix(arena, base, query->prefix));
}

/* Positions the walk after the version `marker` of a key. That version may have been deleted since
 * the previous page, and an older version may have become the latest. */
static bool resume_in_key(struct version_walk *walk, struct snapshot *snapshot,
                          const struct bucket *bucket, struct slice key, struct version_id marker,
                          struct error *err) {
    struct arena *arena = &walk->arena;
    struct head latest;
    struct head marked;
    if (!head_find_version(snapshot, bucket, key, NULL, arena, &latest, err) ||
        !head_find_version(snapshot, bucket, key, &marker, arena, &marked, err))
        return false;
    /* If the id does not tell where a deleted version lay, the key's versions are given again. */
    if (marked.versionstamp != VERSIONSTAMP_ABSENT)
        marker = marked.manifest.version;
    else if (!marker.nonce || marker.foreign[0])
        marker.sequence = UINT64_MAX;
    struct slice older = scope_object(arena, walk->older.base, key);
    if (version_id_is_later(&marker, &latest.manifest.version)) {
        scan_seek(walk->current.scan, scope_object(arena, walk->current.base, key));
        scan_seek(walk->older.scan, older);
        return true;
    }
    scan_seek(walk->older.scan, key_after(arena, scope_version(arena, older, marker)));
    slice_append(walk->last_object, scope_object(arena, NO_SLICE, key));
    return true;
}

bool version_walk_open(struct snapshot *snapshot, const struct bucket *bucket,
                       const struct list_query *query, const struct version_id *after_version,
                       struct version_walk **out, struct error *err) {
    g_autoptr(version_walk_t) walk = g_new0(struct version_walk, 1);
    struct arena *arena = &walk->arena;
    walk->last_object = g_string_new(NULL);
    open_family_scan(&walk->current, snapshot, key_of(arena, FAMILY_MANIFEST, bucket->scope), query,
                     arena);
    open_family_scan(&walk->older, snapshot, key_of(arena, FAMILY_VERSION, bucket->scope), query,
                     arena);
    bool is_in_key = after_version && slice_starts_with(query->after, query->prefix) &&
                     !listing_common_prefix(query, query->after).ptr;
    if (is_in_key && !resume_in_key(walk, snapshot, bucket, query->after, *after_version, err))
        return false;
    *out = g_steal_pointer(&walk);
    return true;
}

static bool step(struct family_scan *cursor, struct error *err) {
    if (cursor->needs_step)
        cursor->has_row = row_next(cursor->scan, &cursor->key, &cursor->row);
    cursor->needs_step = false;
    return cursor->has_row || scan_status(cursor->scan, err);
}

static struct slice past_base(const struct family_scan *cursor) {
    return slice_skip(cursor->key, cursor->base.len);
}

bool version_walk_next(struct version_walk *walk, struct walked_version *out, struct error *err) {
    *out = (struct walked_version){0};
    arena_release(&walk->step_arena);
    if (!step(&walk->current, err) || !step(&walk->older, err))
        return false;
    /* A current version's scope is a prefix of its older versions' scopes, so it sorts before
     * them. */
    bool takes_older = walk->older.has_row &&
                       (!walk->current.has_row ||
                        slice_compare(past_base(&walk->older), past_base(&walk->current)) < 0);
    struct family_scan *cursor = takes_older ? &walk->older : &walk->current;
    if (!cursor->has_row)
        return true;
    cursor->needs_step = true;
    struct scope name = scope_parse(
        &walk->step_arena, key_scope(takes_older ? FAMILY_VERSION : FAMILY_MANIFEST, cursor->key));
    if (name.depth != (takes_older ? SCOPE_UPLOAD : SCOPE_OBJECT))
        return error_set(err, ERR_CORRUPT, "a listed key is damaged");
    struct slice object = past_base(cursor);
    object.len -= takes_older ? VERSION_PLACE_BYTES : 0;
    out->key = name.object;
    out->is_latest = !slice_equal(object, slice_of_string(walk->last_object));
    g_string_truncate(walk->last_object, 0);
    slice_append(walk->last_object, object);
    return manifest_decode(cursor->row.value, &out->manifest, err);
}

void version_walk_skip(struct version_walk *walk, struct slice prefix) {
    /* Build both keys first, because `prefix` may point into a row that the first seek
     * invalidates. */
    struct slice current = listing_past_prefix(&walk->step_arena, walk->current.base, prefix);
    struct slice older = listing_past_prefix(&walk->step_arena, walk->older.base, prefix);
    scan_seek(walk->current.scan, current);
    scan_seek(walk->older.scan, older);
    walk->current.needs_step = true;
    walk->older.needs_step = true;
}
