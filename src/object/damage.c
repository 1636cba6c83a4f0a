#include "src/object/damage.h"

#include "keys/references.h"
#include "src/blob/holder.h"
#include "src/object/bucket.h"

struct body {
    struct upload_id upload; /* First, so that an id can be compared with a body. */
    struct version_id version;
};

struct search {
    const struct objects *objects;
    struct snapshot *snapshot;
    damage_visitor *visit;
    void *context;
    GString *upload_scope; /* Of the rows that `missing_bytes` was summed over. */
    uint64_t missing_bytes;
    GString *object_scope; /* Of the last key with damage. */
    GArray *bodies;        /* Of that key's versions, in order of upload. */
};

/* Keeps in the selection only those that this member does not hold either. */
static void strike_held(struct copies *copies, uint64_t id, struct selection *lacking) {
    AUTO_CALL call = {0};
    bool is_held[RUN_CHUNKS_MAX];
    struct error ignored;
    if (!holder_begin_probe(copies, &call, id, lacking, false, &ignored) ||
        !holder_read_flags(&call, lacking->count, is_held, &ignored))
        return;
    size_t count = lacking->count;
    lacking->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_held[i])
            selection_add(lacking, lacking->positions[i]);
}

static uint64_t count_missing_bytes(struct copies *copies, const struct run *run) {
    struct chunk chunks[RUN_CHUNKS_MAX];
    struct selection lacking = {.chunks = chunks};
    for (size_t i = 0; i < run->count; i++) {
        chunks[i].sha = run->chunks[i].sha;
        if (!blobs_holds(copies->blobs, &chunks[i].sha))
            selection_add(&lacking, i);
    }
    AUTO_ROSTER roster = cluster_roster(copies->cluster);
    /* Twice, since a copy can move from a node that was not asked yet to one that was. */
    for (size_t turn = 0; turn < 2 * roster->count && lacking.count; turn++)
        strike_held(copies, roster->members[turn % roster->count].id, &lacking);
    uint64_t bytes = 0;
    for (size_t i = 0; i < lacking.count; i++)
        if (!blobs_holds(copies->blobs, &chunks[lacking.positions[i]].sha))
            bytes += run->chunks[lacking.positions[i]].size;
    return bytes;
}

static int compare_bodies(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct upload_id));
}

static bool add_bodies(struct search *search, enum family family, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan =
        rows_scan(search->snapshot, &arena, family, slice_of_string(search->object_scope));
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct manifest manifest;
        if (!manifest_decode(row.value, &manifest, err))
            return false;
        struct body body = {manifest.upload, manifest.version};
        g_array_append_val(search->bodies, body);
    }
    return scan_status(scan, err);
}

/* Once for each key: its versions share chunks, so they tend to be damaged together. */
static bool read_bodies(struct search *search, struct slice object_scope, struct error *err) {
    if (slice_equal(object_scope, slice_of_string(search->object_scope)))
        return true;
    g_string_truncate(search->object_scope, 0);
    slice_append(search->object_scope, object_scope);
    g_array_set_size(search->bodies, 0);
    if (!add_bodies(search, FAMILY_MANIFEST, err) || !add_bodies(search, FAMILY_VERSION, err))
        return false;
    g_array_sort(search->bodies, compare_bodies);
    return true;
}

/* Rows that only wait for the releaser belong to no object. */
static bool report_upload(struct search *search, struct error *err) {
    if (search->missing_bytes == 0)
        return true;
    AUTO_ARENA arena = {0};
    struct slice scope = slice_of_string(search->upload_scope);
    struct scope name = scope_parse(&arena, scope);
    struct bucket bucket;
    if (!bucket_find(search->snapshot, name.bucket, &arena, &bucket, err))
        return err->code == ERR_NO_SUCH_BUCKET;
    if (bucket.record.generation != name.generation)
        return true;
    struct row upload;
    if (!read_bodies(search, scope_object(&arena, bucket.scope, name.object), err) ||
        !row_get(search->snapshot, key_of(&arena, FAMILY_UPLOAD, scope), &arena, &upload, err))
        return false;
    guint at;
    bool is_object = g_array_binary_search(search->bodies, &name.upload, compare_bodies, &at);
    struct damaged_object object = {name.bucket, name.object, .is_open_upload = !is_object,
                                    .missing_bytes = search->missing_bytes};
    if (is_object)
        object.version = g_array_index(search->bodies, struct body, at).version;
    if (is_object || upload.value.ptr)
        search->visit(&object, search->context);
    return true;
}

static bool search_row(struct search *search, struct slice key, struct row row, struct error *err) {
    AUTO_ARENA arena = {0};
    struct scope name = scope_parse(&arena, key_scope(FAMILY_CHUNKREF, key));
    struct slice bucket_scope = scope_bucket(&arena, name.bucket, name.generation);
    struct slice scope =
        scope_upload(&arena, scope_object(&arena, bucket_scope, name.object), name.upload);
    if (!slice_equal(scope, slice_of_string(search->upload_scope))) {
        if (!report_upload(search, err))
            return false;
        g_string_truncate(search->upload_scope, 0);
        slice_append(search->upload_scope, scope);
        search->missing_bytes = 0;
    }
    struct run run;
    if (!run_decode(row.value, &run, err))
        return false;
    search->missing_bytes += count_missing_bytes(search->objects->copies, &run);
    return true;
}

bool damage_list(const struct objects *objects, damage_visitor *visit, void *context,
                 struct error *err) {
    AUTO_VIEW view;
    if (!view_open(&view, objects, err))
        return false;
    struct snapshot *snapshot = view.snapshot;
    AUTO_ARENA arena = {0};
    g_autoptr(GString) upload_scope = g_string_new(NULL);
    g_autoptr(GString) object_scope = g_string_new(NULL);
    g_autoptr(GArray) bodies = g_array_new(FALSE, FALSE, sizeof(struct body));
    struct search search = {objects,      snapshot, visit,        context,
                            upload_scope, 0,        object_scope, bodies};
    struct slice prefix = family_prefix(FAMILY_CHUNKREF);
    g_autoptr(scan_t) scan = scan_open(snapshot, prefix, key_prefix_end(&arena, prefix));
    struct slice key;
    struct row row;
    while (row_next(scan, &key, &row))
        if (!search_row(&search, key, row, err))
            return false;
    return scan_status(scan, err) && report_upload(&search, err);
}
