#include "src/object/read/reference_walk.h"

#include "keys/records/bucket_record.h"
#include "keys/records/object_record.h"
#include "raft/state/rows.h"

/* How many bytes each kind of scope adds to the scope that contains it. */
enum {
    GENERATION_BYTES = 8,
    UPLOAD_BYTES = sizeof(struct upload_id),
    PART_AND_ATTEMPT_BYTES = 2 + 8,
    OFFSET_BYTES = 8,
};

static const enum family joined[] = {FAMILY_BUCKET,  FAMILY_CLEANUP, FAMILY_MANIFEST,
                                     FAMILY_VERSION, FAMILY_UPLOAD,  FAMILY_MARKER};

/* A scan of one family that advances in step with the scan of the chunkrefs, as in a merge join. */
struct family_scan {
    struct scan *scan;
    bool has_row;
    struct slice scope;
    struct row row;
};

struct body {
    struct upload_id upload; /* First, so that an id can be compared with a body. */
    struct version_id version;
    enum holder holder;
};

struct walk {
    struct arena arena;
    struct family_scan cursors[FAMILIES];
    GString *object_scope; /* Of the last chunkref row. */
    /* One struct body for each version of that key, in order of upload id. */
    GArray *bodies;
    GString *upload_scope;
    struct body body; /* Of that upload. */
};

static void step(struct walk *walk, enum family family) {
    struct family_scan *cursor = &walk->cursors[family];
    struct slice key;
    cursor->has_row = row_next(cursor->scan, &key, &cursor->row);
    if (cursor->has_row)
        cursor->scope = key_scope(family, key);
}

/* Advances the family's scan to its first row within the scope, and returns NULL if there is none.
 * The scan only moves forward, so the scopes asked of one family must not decrease. */
static const struct family_scan *advance_to(struct walk *walk, enum family family,
                                            struct slice scope) {
    const struct family_scan *cursor = &walk->cursors[family];
    while (cursor->has_row && slice_compare(cursor->scope, scope) < 0)
        step(walk, family);
    return cursor->has_row && slice_starts_with(cursor->scope, scope) ? cursor : NULL;
}

static bool find_marker(struct walk *walk, struct slice scope, struct marker *out) {
    const struct family_scan *found = advance_to(walk, FAMILY_MARKER, scope);
    struct error ignored;
    return found && found->scope.len == scope.len && marker_decode(found->row.value, out, &ignored);
}

static int compare_bodies(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct upload_id));
}

static void add_bodies(struct walk *walk, enum family family, enum holder holder) {
    struct slice scope = slice_of_string(walk->object_scope);
    for (const struct family_scan *found; (found = advance_to(walk, family, scope));
         step(walk, family)) {
        struct manifest manifest;
        struct error ignored;
        if (!manifest_decode(found->row.value, &manifest, &ignored))
            continue;
        struct body body = {manifest.upload, manifest.version, holder};
        g_array_append_val(walk->bodies, body);
    }
}

static void enter_object(struct walk *walk, struct slice scope) {
    if (slice_equal(scope, slice_of_string(walk->object_scope)))
        return;
    slice_append(g_string_truncate(walk->object_scope, 0), scope);
    g_array_set_size(walk->bodies, 0);
    add_bodies(walk, FAMILY_MANIFEST, HELD_BY_CURRENT);
    add_bodies(walk, FAMILY_VERSION, HELD_BY_OLD_VERSION);
    g_array_sort(walk->bodies, compare_bodies);
}

static void enter_upload(struct walk *walk, struct slice scope, struct upload_id id) {
    if (slice_equal(scope, slice_of_string(walk->upload_scope)))
        return;
    slice_append(g_string_truncate(walk->upload_scope, 0), scope);
    enter_object(walk, slice_head(scope, scope.len - UPLOAD_BYTES));
    struct marker marker;
    guint at;
    walk->body = (struct body){.holder = HELD_BY_NOTHING};
    if (g_array_binary_search(walk->bodies, &id, compare_bodies, &at))
        walk->body = g_array_index(walk->bodies, struct body, at);
    else if (find_marker(walk, scope, &marker))
        walk->body.holder = HELD_FOR_RELEASE;
    else if (advance_to(walk, FAMILY_UPLOAD, scope))
        walk->body.holder = HELD_BY_OPEN_UPLOAD;
}

static bool is_bucket_alive(struct walk *walk, struct slice name_scope, uint64_t generation) {
    const struct family_scan *found = advance_to(walk, FAMILY_BUCKET, name_scope);
    struct bucket_record record;
    struct error ignored;
    return found && bucket_record_decode(found->row.value, &record, &ignored) &&
           record.generation == generation;
}

static void find_holder(struct walk *walk, struct slice scope, struct arena *arena,
                        struct chunk_reference *reference) {
    struct slice attempt_scope = slice_head(scope, scope.len - OFFSET_BYTES);
    struct slice name_scope = scope_name(arena, reference->name.bucket);
    reference->upload_scope = slice_head(scope, attempt_scope.len - PART_AND_ATTEMPT_BYTES);
    if (!is_bucket_alive(walk, name_scope, reference->name.generation)) {
        struct slice bucket_scope = slice_head(scope, name_scope.len + GENERATION_BYTES);
        if (advance_to(walk, FAMILY_CLEANUP, bucket_scope))
            reference->holder = HELD_FOR_RELEASE;
        return;
    }
    enter_upload(walk, reference->upload_scope, reference->name.upload);
    reference->holder = walk->body.holder;
    reference->version = walk->body.version;
    struct marker marker;
    if (find_marker(walk, attempt_scope, &marker))
        reference->holder = marker.state == MARKER_STAGING ? HELD_BY_STAGING : HELD_FOR_RELEASE;
}

static bool visit_row(struct walk *walk, struct slice scope, struct row row,
                      reference_visitor *visit, void *context, struct error *err) {
    AUTO_ARENA arena = {0};
    struct chunk_reference reference = {.name = scope_parse(&arena, scope),
                                        .holder = HELD_BY_NOTHING};
    struct error ignored;
    reference.is_unreadable = !run_decode(row.value, &reference.run, &ignored);
    if (reference.is_unreadable)
        reference.run.count = 0;
    if (reference.name.depth == SCOPE_OFFSET)
        find_holder(walk, scope, &arena, &reference);
    /* A scan that has failed would make every later row look unheld. */
    for (size_t i = 0; i < G_N_ELEMENTS(joined) && reference.holder == HELD_BY_NOTHING; i++)
        if (!scan_status(walk->cursors[joined[i]].scan, err))
            return false;
    return visit(&reference, context, err);
}

static void walk_close(struct walk *walk) {
    for (size_t i = 0; i < G_N_ELEMENTS(joined); i++)
        scan_close(walk->cursors[joined[i]].scan);
    g_string_free(walk->object_scope, TRUE);
    g_string_free(walk->upload_scope, TRUE);
    g_array_unref(walk->bodies);
    arena_release(&walk->arena);
}

bool reference_walk(struct snapshot *snapshot, reference_visitor *visit, void *context,
                    struct error *err) {
    AUTO(walk_close)
    struct walk walk = {.object_scope = g_string_new(NULL),
                        .bodies = g_array_new(FALSE, FALSE, sizeof(struct body)),
                        .upload_scope = g_string_new(NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(joined); i++) {
        walk.cursors[joined[i]].scan = rows_scan(snapshot, &walk.arena, joined[i], NO_SLICE);
        step(&walk, joined[i]);
    }
    g_autoptr(scan_t) scan = rows_scan(snapshot, &walk.arena, FAMILY_CHUNKREF, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);)
        if (!visit_row(&walk, key_scope(FAMILY_CHUNKREF, key), row, visit, context, err))
            return false;
    return scan_status(scan, err);
}
