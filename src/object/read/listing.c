#include "src/object/read/listing.h"

struct slice listing_common_prefix(const struct list_query *query, struct slice key) {
    if (!query->delimiter.len || !key.len || !slice_starts_with(key, query->prefix))
        return NO_SLICE;
    struct slice rest = slice_skip(key, query->prefix.len);
    const char *found = memmem(rest.ptr, rest.len, query->delimiter.ptr, query->delimiter.len);
    return found ? slice_head(key, (size_t)(found - key.ptr) + query->delimiter.len) : NO_SLICE;
}

struct slice listing_past_prefix(struct arena *arena, struct slice base, struct slice prefix) {
    return key_prefix_end(arena, scope_object_prefix(arena, base, prefix));
}

struct slice listing_first_key(const struct list_query *query, struct slice base,
                               struct arena *arena) {
    struct slice first = scope_object_prefix(arena, base, query->prefix);
    if (!query->after.len)
        return first;
    struct slice group = listing_common_prefix(query, query->after);
    struct slice object = scope_object(arena, base, query->after);
    struct slice resume;
    if (group.ptr)
        resume = listing_past_prefix(arena, base, group);
    else if (query->after_upload)
        resume = key_after(arena, scope_upload(arena, object, *query->after_upload));
    else
        resume = key_prefix_end(arena, object);
    return slice_compare(resume, first) > 0 ? resume : first;
}

bool listing_run(struct snapshot *snapshot, const struct bucket *bucket,
                 const struct list_query *query, struct list_visitor visitor, struct arena *arena,
                 struct list_page *out, struct error *err) {
    *out = (struct list_page){0};
    if (query->limit == 0)
        return true;
    struct slice base = key_of(arena, query->family, bucket->scope);
    g_autoptr(scan_t) scan = scan_open(snapshot, listing_first_key(query, base, arena),
                                       listing_past_prefix(arena, base, query->prefix));
    struct slice key;
    struct row row;
    while (row_next(scan, &key, &row)) {
        out->truncated = out->count == query->limit;
        if (out->truncated)
            return true;
        struct scope name = scope_parse(arena, key_scope(query->family, key));
        if (name.depth < SCOPE_OBJECT)
            return error_set(err, ERR_CORRUPT, "a listed key is damaged");
        struct slice group = listing_common_prefix(query, name.object);
        if (++out->count == query->limit) {
            out->last = arena_copy(arena, group.ptr ? group : name.object);
            out->last_is_prefix = group.ptr != NULL;
            out->last_upload = name.upload;
        }
        if (group.ptr) {
            visitor.common_prefix(visitor.context, group);
            scan_seek(scan, listing_past_prefix(arena, base, group));
        } else if (!visitor.entry(visitor.context, &name, row.value, err)) {
            return false;
        }
    }
    return scan_status(scan, err);
}
