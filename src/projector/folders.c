#include "src/projector/folders.h"

#include "src/object/bucket.h"
#include "src/projector/folder_digest.h"
#include "src/projector/log_consumer.h"
#include "src/projector/processors.h"

static bool update_folder(struct projection *projection, const struct change_record *change,
                          struct slice path, struct error *err) {
    struct slice key = folder_key(projection->arena, change->bucket_scope, path);
    struct slice value;
    struct folder_summary summary;
    if (!projection_get(projection, key, &value, err) ||
        !folder_summary_decode(value, &summary, err))
        return false;
    struct slice name = slice_skip(change->key, path.len);
    struct folder_seal seal = {projection->vault, key};
    folder_digest_add(&seal, &summary, name, &change->before, -1);
    folder_digest_add(&seal, &summary, name, &change->after, 1);
    if (summary.objects == 0)
        return projection_delete(projection, key, err);
    return projection_set(projection, key, folder_summary_encode(projection->arena, &summary), err);
}

/* Deletes the summaries of a deleted bucket. If they do not fit in one transaction, it leaves a
 * bookmark and is called again. */
static bool delete_summaries(struct projection *projection, struct slice bucket_scope,
                             struct error *err) {
    struct key_range range = folder_subtree(projection->arena, bucket_scope, SLICE(""));
    if (projection->bookmark.len)
        range.begin = projection->bookmark;
    g_autoptr(scan_t) scan = NULL;
    if (!projection_read(projection, range, &scan, err))
        return false;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        if (txn_bytes(projection->intents).len >= MERGED_BYTES_FULL) {
            projection->bookmark = arena_copy(projection->arena, key);
            return true;
        }
        if (!projection_delete(projection, key, err))
            return false;
    }
    projection->bookmark = NO_SLICE;
    return scan_status(scan, err) &&
           projection_delete(projection, folder_key(projection->arena, bucket_scope, SLICE("")),
                             err);
}

bool folders_take_change(struct projection *projection, const struct change_record *change,
                         struct error *err) {
    if (!change->key.len)
        return delete_summaries(projection, change->bucket_scope, err);
    if (listed_equal(&change->before, &change->after))
        return true;
    struct slice paths[FOLDER_DEPTH_MAX + 1];
    size_t count = folder_walk_to_root(change->key, paths);
    for (size_t i = 0; i < count; i++)
        if (!update_folder(projection, change, paths[i], err))
            return false;
    return true;
}

static bool decode_entry(const struct projection *projection, struct slice key, struct slice value,
                         struct folder_entry *out, struct error *err) {
    if (!folder_summary_decode(value, &out->summary, err))
        return false;
    struct folder_seal seal = {projection->vault, key};
    out->name = arena_copy(projection->arena, folder_name_in(projection->arena, key));
    out->has_digest = folder_digest_reveal(&seal, &out->summary);
    return true;
}

static bool read_total(struct projection *projection, struct slice key, struct folder_entry *out,
                       struct error *err) {
    struct slice value;
    return projection_get(projection, key, &value, err) &&
           decode_entry(projection, key, value, out, err);
}

static bool read_children(struct projection *projection, struct slice bucket_scope,
                          const struct folder_query *query, struct folder_report *out,
                          struct error *err) {
    struct arena *arena = projection->arena;
    struct key_range range = folder_children(arena, bucket_scope, query->path);
    if (query->first_child.len)
        range.begin = folder_child_key(arena, bucket_scope, query->path, query->first_child);
    g_autoptr(scan_t) scan = NULL;
    if (!projection_read(projection, range, &scan, err))
        return false;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        out->has_more_children = out->child_count == FOLDER_PAGE;
        if (out->has_more_children)
            break;
        if (!decode_entry(projection, key, row.value, &out->children[out->child_count++], err))
            return false;
    }
    return scan_status(scan, err);
}

bool folders_report(const struct objects *objects, const struct folder_query *query,
                    struct arena *arena, struct folder_report *out, struct error *err) {
    if (folder_depth(query->path) > FOLDER_DEPTH_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "Folders are summed up to a depth of %d.",
                             FOLDER_DEPTH_MAX);
    const struct processor *projector = &processors[PROJECTOR_FOLDERS];
    bool is_current = log_consumer_catch_up(objects, projector, err);
    if (!is_current && err->code != ERR_READ_ONLY)
        return false;
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    struct projection projection = {&processors[QUERY_FOLDERS], snapshot, .arena = arena,
                                    .vault = objects->vault};
    struct bucket bucket;
    struct lag lag = {0};
    if (!is_current && !log_consumer_read_lag(snapshot, projector, &lag, err))
        return false;
    *out = (struct folder_report){.missing_changes = lag.changes};
    return bucket_find(snapshot, query->bucket, arena, &bucket, err) &&
           read_total(&projection, folder_key(arena, bucket.scope, query->path), &out->total,
                      err) &&
           read_children(&projection, bucket.scope, query, out, err);
}
