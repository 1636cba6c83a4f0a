#include "src/backup/export/export.h"

#include <sys/stat.h>

#include "src/backup/export/export_json.h"
#include "src/backup/export/export_name.h"
#include "src/backup/export/export_tree.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/progress_bar.h"
#include "src/object/read/reader.h"
#include "src/object/read/salvage.h"

enum {
    FAILURES_LOGGED_MAX = 20
};

struct job {
    struct export *export;
    struct export_tree tree;
    struct read_view view;
    const struct bucket *bucket;
    uint64_t total_bytes; /* Includes old versions, so it is only an estimate. */
    uint64_t written_bytes;
};

/* Pass an absent key if the failure cannot be tied to an object. */
static bool note_failure(struct job *job, struct slice key, const char *reason, struct error *err) {
    struct slice bucket = key.ptr ? job->bucket->name : NO_SLICE;
    if (++job->export->failures <= FAILURES_LOGGED_MAX)
        log_error("cannot export %.*s/%.*s: %s", SLICE_ARGS(bucket), SLICE_ARGS(key), reason);
    json_t *line = json_pack("{so? so? so}", "bucket", key.ptr ? export_json_text(bucket) : NULL,
                             "key", key.ptr ? export_json_text(key) : NULL, "reason",
                             export_json_text(slice_of(reason)));
    return export_tree_list(&job->tree, LIST_FAILED, line, err);
}

static void report_loss(const char *what, void *job) {
    struct error err;
    if (!note_failure(job, NO_SLICE, what, &err))
        log_error("%s", err.cause);
}

/* Writes the object to the tree's draft file. After a failure, *is_readable is false if the object
 * could not be read, and true if the file could not be written. */
static bool write_draft(struct job *job, const struct head *head, struct fingerprint *shown,
                        bool *is_readable, struct error *err) {
    AUTO_CIPHER cipher = {0};
    AUTO_FD fd = -1;
    if (head->manifest.attributes.encryption.kind == ENCRYPTION_CUSTOMER)
        return error_set(err, ERR_ACCESS_DENIED,
                         "only its client has the key: get it from 'talus serve --read-only'");
    *is_readable =
        cipher_unlock(job->export->keys, &head->manifest.attributes.encryption, &cipher, err);
    if (!*is_readable || !export_tree_draft(&job->tree, &fd, err))
        return false;
    g_autoptr(reader_t) reader = reader_new(&job->view, head, &cipher);
    *shown = reader_fingerprint(reader);
    struct piece piece;
    for (uint64_t offset = 0; reader_remaining(reader); offset += piece.len) {
        *is_readable = reader_next(reader, true, &piece, err);
        if (!*is_readable || !file_write_at(fd, piece.bytes, offset, err))
            return false;
        job->written_bytes += piece.len;
        progress_bar_show("Writing files", job->written_bytes, job->total_bytes);
    }
    uint64_t modified_ms = head->manifest.modified_ms;
    struct timespec modified = {(time_t)(modified_ms / 1000), (long)(modified_ms % 1000) * 1000000};
    /* A failure is ignored, since the list of objects records the time too. */
    futimens(fd, (struct timespec[]){modified, modified});
    return true;
}

/* Returns whether other keys need this key as a folder. The one object is then escaped, rather than
 * everything in that folder. */
static bool is_a_folder_too(const struct job *job, struct slice key, struct arena *arena) {
    struct slice prefix = arena_join(arena, key, SLICE("/"));
    g_autoptr(scan_t) scan = rows_scan(job->view.snapshot, arena, FAMILY_MANIFEST,
                                       scope_object_prefix(arena, job->bucket->scope, prefix));
    struct row row;
    return key.ptr[key.len - 1] != '/' && row_next(scan, &prefix, &row);
}

static bool place_escaped(struct job *job, struct slice key, const char *reason,
                          struct arena *arena, const char **path, struct error *err) {
    struct slice bucket = job->bucket->name;
    *path = arena_printf(arena, EXPORT_NOTES "/escaped/%.*s/%s", SLICE_ARGS(bucket),
                         export_name_escape(key, arena));
    job->export->escaped_objects++;
    return export_tree_place(&job->tree, *path, err) &&
           export_tree_list(&job->tree, LIST_ESCAPED,
                            json_pack("{so so ss ss}", "bucket", export_json_text(bucket), "key",
                                      export_json_text(key), "path", *path, "reason", reason),
                            err);
}

static bool place(struct job *job, struct slice key, uint64_t size, struct arena *arena,
                  const char **path, struct error *err) {
    const char *fault = export_name_fault(key, size);
    if (!fault && is_a_folder_too(job, key, arena))
        fault = "other keys need a folder of this name";
    if (fault)
        return place_escaped(job, key, fault, arena, path, err);
    *path = arena_printf(arena, "%.*s/%.*s", SLICE_ARGS(job->bucket->name), SLICE_ARGS(key));
    return export_tree_place(&job->tree, *path, err) ||
           (err->code == ERR_INVALID_ARGUMENT &&
            place_escaped(job, key, "the file system refuses the name", arena, path, err));
}

static bool export_object(const struct salvaged *found, void *context, struct error *err) {
    struct job *job = context;
    struct slice key = found->name.object;
    struct head head = {found->object_scope, .versionstamp = found->row.versionstamp,
                        .is_current = true};
    struct fingerprint shown;
    bool is_readable = false;
    if (!manifest_decode(found->row.value, &head.manifest, err) ||
        !write_draft(job, &head, &shown, &is_readable, err))
        return !is_readable && note_failure(job, key, err->cause, err);
    head.manifest.fingerprint = shown;
    AUTO_ARENA arena = {0};
    const char *path;
    if (!place(job, key, head.manifest.size, &arena, &path, err))
        return false;
    job->export->exported_objects++;
    job->export->exported_bytes += head.manifest.size;
    return export_tree_list(&job->tree, LIST_OBJECTS,
                            export_json_object(job->bucket, key, &head.manifest, path), err);
}

static bool export_bucket(const struct salvage *salvage, const struct bucket *bucket,
                          struct error *err) {
    struct job *job = salvage->context;
    AUTO_ARENA arena = {0};
    const char *name = arena_copy(&arena, bucket->name).ptr;
    if (job->export->buckets[0] &&
        !g_strv_contains((const char *const *)job->export->buckets, name))
        return true;
    if (!bucket_name_is_valid(bucket->name))
        return note_failure(job, NO_SLICE, "a bucket's name is damaged", err);
    job->bucket = bucket;
    job->export->exported_buckets++;
    json_t *line;
    bool is_listed = export_json_bucket(salvage->snapshot, bucket, &line, err)
                         ? export_tree_list(&job->tree, LIST_BUCKETS, line, err)
                         : note_failure(job, NO_SLICE, err->cause, err);
    return is_listed && export_tree_place(&job->tree, arena_printf(&arena, "%s/", name), err) &&
           salvage_rows(salvage, bucket, FAMILY_MANIFEST, export_object, err);
}

static bool require_buckets(const struct job *job, struct error *err) {
    AUTO_ARENA arena = {0};
    struct bucket bucket;
    for (char **name = job->export->buckets; *name; name++)
        if (!bucket_find(job->view.snapshot, slice_of(*name), &arena, &bucket, err))
            return error_wrap(err, "%s", *name);
    return true;
}

static void job_release(struct job *job) {
    export_tree_close(&job->tree);
    read_view_close(&job->view);
}

bool export_run(struct export *export, const char *folder, struct error *err) {
    AUTO(job_release) struct job job = {.export = export};
    struct usage usage;
    if (bucket_total_usage(export->objects, &usage, err))
        job.total_bytes = usage.bytes;
    if (!read_view_open(&job.view, export->objects, err) || !require_buckets(&job, err) ||
        !export_tree_open(&job.tree, folder, err))
        return false;
    struct salvage salvage = {job.view.snapshot, report_loss, &job};
    return salvage_buckets(&salvage, export_bucket, err) && export_tree_finish(&job.tree, err);
}
