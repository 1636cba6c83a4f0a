#include "src/object/version/head.h"

static bool decode_row(struct row row, struct head *out, struct error *err) {
    out->versionstamp = row.versionstamp;
    return !row.value.ptr || manifest_decode(row.value, &out->manifest, err);
}

static bool read_row(struct snapshot *snapshot, struct arena *arena, struct head *out,
                     struct error *err) {
    struct row row;
    return row_get(snapshot, out->key, arena, &row, err) && decode_row(row, out, err);
}

bool head_find(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
               struct arena *arena, struct head *out, struct error *err) {
    *out = (struct head){.scope = scope_object(arena, bucket->scope, key), .is_current = true};
    out->key = key_of(arena, FAMILY_MANIFEST, out->scope);
    return read_row(snapshot, arena, out, err);
}

bool head_find_older(struct snapshot *snapshot, struct slice object_scope, struct version_id below,
                     struct arena *arena, struct head *out, struct error *err) {
    *out = (struct head){.scope = object_scope};
    struct slice prefix = key_of(arena, FAMILY_VERSION, object_scope);
    struct slice begin = key_after(arena, scope_version(arena, prefix, below));
    g_autoptr(scan_t) scan = scan_open(snapshot, begin, key_prefix_end(arena, prefix));
    struct slice key;
    struct row row;
    if (!row_next(scan, &key, &row))
        return scan_status(scan, err);
    out->key = arena_copy(arena, key);
    row.value = arena_copy(arena, row.value);
    return decode_row(row, out, err);
}

struct version_id line_above(const struct counters *line) {
    return (struct version_id){.sequence = line->fields[LINE_LAST_SEQUENCE] + 1};
}

struct slice foreign_id_key(struct arena *arena, struct slice object_scope,
                            const struct version_id *id) {
    return arena_join(arena, key_of(arena, FAMILY_FOREIGN_ID, object_scope),
                      slice_of(version_id_text(*id).text));
}

static bool read_place(struct snapshot *snapshot, struct version_id place, struct arena *arena,
                       struct head *out, struct error *err) {
    out->key = key_of(arena, FAMILY_VERSION, scope_version(arena, out->scope, place));
    return read_row(snapshot, arena, out, err);
}

bool head_find_place(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                     struct version_id place, struct arena *arena, struct head *out,
                     struct error *err) {
    if (!head_find(snapshot, bucket, key, arena, out, err))
        return false;
    const struct version_id *current = &out->manifest.version;
    if (out->versionstamp != VERSIONSTAMP_ABSENT && current->sequence == place.sequence &&
        current->nonce == place.nonce)
        return true;
    *out = (struct head){.scope = out->scope};
    return read_place(snapshot, place, arena, out, err);
}

/* Some servers' ids look like Talus's own, so any id that names no place may be a foreign one. */
static bool find_by_id(struct snapshot *snapshot, const struct version_id *id, struct arena *arena,
                       struct head *out, struct error *err) {
    if (!id->foreign[0] && !read_place(snapshot, *id, arena, out, err))
        return false;
    if (out->versionstamp != VERSIONSTAMP_ABSENT && !out->manifest.version.foreign[0])
        return true;
    *out = (struct head){.scope = out->scope};
    struct row row;
    struct counters stored;
    if (!row_get(snapshot, foreign_id_key(arena, out->scope, id), arena, &row, err) ||
        !counters_decode(row.value, &stored, err))
        return false;
    struct version_id place = {.sequence = stored.fields[FOREIGN_ID_SEQUENCE],
                               .nonce = stored.fields[FOREIGN_ID_NONCE]};
    return !row.value.ptr || read_place(snapshot, place, arena, out, err);
}

bool head_find_original(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                        const struct version_id *id, struct arena *arena, struct head *out,
                        struct error *err) {
    if (!head_find(snapshot, bucket, key, arena, out, err))
        return false;
    if (out->versionstamp != VERSIONSTAMP_ABSENT &&
        (!id || version_id_equal(&out->manifest.version, id)))
        return true;
    *out = (struct head){.scope = out->scope};
    if (!bucket->record.versioning)
        return true;
    struct row row;
    struct counters line;
    if (!row_get(snapshot, key_of(arena, FAMILY_LINE, out->scope), arena, &row, err) ||
        !counters_decode(row.value, &line, err))
        return false;
    if (!line.fields[LINE_ROWS] || (id && !id->nonce && !line.fields[LINE_NULL_END]))
        return true;
    if (!id)
        return head_find_older(snapshot, out->scope, line_above(&line), arena, out, err);
    if (id->nonce)
        return find_by_id(snapshot, id, arena, out, err);
    struct version_id null = {.sequence = line.fields[LINE_NULL_END] - 1};
    return read_place(snapshot, null, arena, out, err);
}

bool head_find_version(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                       const struct version_id *id, struct arena *arena, struct head *out,
                       struct error *err) {
    if (!head_find_original(snapshot, bucket, key, id, arena, out, err))
        return false;
    if (out->versionstamp != VERSIONSTAMP_ABSENT || !id || !id->foreign[0])
        return true;
    struct row row;
    return row_get(snapshot, key_of(arena, FAMILY_FOREIGN_ID, bucket->scope), arena, &row, err) &&
           (row.value.ptr ||
            error_explain(err, ERR_INVALID_ARGUMENT, "Invalid version id specified."));
}

bool head_is_marker(const struct head *head) {
    return head->manifest.body == BODY_DELETE_MARKER;
}

const struct manifest *head_manifest(const struct head *head) {
    return head->versionstamp == VERSIONSTAMP_ABSENT || head_is_marker(head) ? NULL
                                                                             : &head->manifest;
}

bool head_require_object(const struct head *head, const struct version_id *id, struct error *err) {
    if (head_manifest(head))
        return true;
    if (id && head_is_marker(head))
        return error_explain(err, ERR_METHOD_NOT_ALLOWED, "That version is a delete marker.");
    return error_code(err, id ? ERR_NO_SUCH_VERSION : ERR_NO_SUCH_KEY);
}

struct slice plain_body_scope(struct arena *arena, struct slice object_scope,
                              struct upload_id upload) {
    return scope_attempt(arena, scope_part(arena, scope_upload(arena, object_scope, upload), 0), 0);
}

void head_narrow_view(struct read_view *view, const struct head *head, uint64_t start, uint64_t len,
                      struct arena *arena) {
    const struct manifest *manifest = head_manifest(head);
    struct pinned_range range = {.snapshot = view->snapshot};
    if (manifest && manifest->body != BODY_INLINE)
        range = (struct pinned_range){view->snapshot,
                                      scope_upload(arena, head->scope, manifest->upload),
                                      manifest->body == BODY_MULTIPART, start, start + len};
    pin_narrow(&view->pin, range);
}
