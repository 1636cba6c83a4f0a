#include "src/backup/archive.h"

#include <inttypes.h>
#include <sys/file.h>

#include "keys/txn.h"
#include "keys/value.h"
#include "src/base/crc.h"
#include "src/base/file.h"
#include "src/base/tree.h"

#define LABEL_FILE "talus-backup"
#define LIST_FOLDER "backups"

enum {
    ID_DIGITS = 8
};

static char *path_in(const struct archive *archive, const char *name) {
    return g_build_filename(archive->path, name, NULL);
}

static bool holds(const struct archive *archive, const char *name) {
    g_autofree char *path = path_in(archive, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool read_label(struct archive *archive, struct error *err) {
    if (!holds(archive, LABEL_FILE))
        return error_set(err, ERR_INVALID_ARGUMENT, "it has no " LABEL_FILE " file");
    AUTO_ARENA arena = {0};
    g_autofree char *path = path_in(archive, LABEL_FILE);
    struct slice content;
    return (file_load(path, &arena, &content, err) &&
            number_decode(content, &archive->lineage, err)) ||
           error_wrap(err, "read its " LABEL_FILE " file");
}

static bool label_if_empty(const struct archive *archive, uint64_t lineage, struct error *err) {
    bool is_empty;
    if (holds(archive, LABEL_FILE))
        return true;
    g_autofree char *draft = path_in(archive, LABEL_FILE ".new");
    if (!file_remove(draft, err) || !tree_is_empty(archive->path, &is_empty, err))
        return false;
    if (!is_empty)
        return error_set(err, ERR_INVALID_ARGUMENT, "it is neither empty nor a folder of backups");
    AUTO_ARENA arena = {0};
    g_autofree char *path = path_in(archive, LABEL_FILE);
    return file_replace(path, number_encode(&arena, lineage), err);
}

static bool prepare(struct archive *archive, uint64_t lineage, struct error *err) {
    if (!folder_create(archive->path, err) ||
        !folder_lock(archive->path, LOCK_EX, &archive->lock_fd, err) ||
        !label_if_empty(archive, lineage, err) || !read_label(archive, err))
        return false;
    if (archive->lineage != lineage)
        return error_set(err, ERR_INVALID_ARGUMENT, "it holds the backups of another cluster");
    g_autofree char *list = path_in(archive, LIST_FOLDER);
    return blobs_open(archive->path, !holds(archive, "packs"), &archive->blobs, err) &&
           folder_create(list, err);
}

bool archive_open_to_write(struct archive *archive, const char *path, uint64_t lineage,
                           struct error *err) {
    *archive = (struct archive){path, .lock_fd = -1};
    return prepare(archive, lineage, err) || error_wrap(err, "cannot back up to %s", path);
}

bool archive_open(struct archive *archive, const char *path, struct error *err) {
    *archive = (struct archive){path, .lock_fd = -1};
    return (folder_lock(path, LOCK_SH, &archive->lock_fd, err) && read_label(archive, err)) ||
           error_wrap(err, "cannot read backups in %s", path);
}

void archive_close(struct archive *archive) {
    g_clear_pointer(&archive->blobs, blobs_close);
    if (archive->path)
        file_close_at(&archive->lock_fd);
}

void backup_release(struct backup *backup) {
    g_clear_pointer(&backup->state, g_array_unref);
}

static char *backup_path(const struct archive *archive, uint64_t id) {
    return g_strdup_printf("%s/" LIST_FOLDER "/" BACKUP_ID_FORMAT ".backup", archive->path, id);
}

bool archive_list(const struct archive *archive, GArray **out, struct error *err) {
    g_autofree char *path = path_in(archive, LIST_FOLDER);
    return folder_list_numbered(path, ID_DIGITS, "backup", out, err);
}

bool archive_load(const struct archive *archive, uint64_t id, struct backup *out,
                  struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = backup_path(archive, id);
    struct slice content;
    if (!file_load(path, &arena, &content, err))
        return false;
    struct cursor cursor = value_open(content);
    out->id = id;
    out->taken_ms = cursor_varint(&cursor);
    out->missing_bytes = cursor_varint(&cursor);
    struct slice shas = cursor_bytes(&cursor);
    uint32_t crc = crc_32c(0, slice_head(content, content.len - cursor.rest.len));
    cursor.failed |= cursor_fixed(&cursor, sizeof crc) != crc;
    out->state = g_array_new(FALSE, FALSE, sizeof(struct sha256));
    g_array_append_vals(out->state, shas.ptr, (guint)(shas.len / sizeof(struct sha256)));
    return value_close(&cursor, path, err);
}

bool archive_add(const struct archive *archive, struct backup *backup, struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!archive_list(archive, &ids, err))
        return false;
    backup->id = 1 + (ids->len ? g_array_index(ids, uint64_t, ids->len - 1) : 0);
    g_autoptr(GString) content = value_begin();
    codec_put_varint(content, backup->taken_ms);
    codec_put_varint(content, backup->missing_bytes);
    codec_put_bytes(content,
                    slice_at(backup->state->data, backup->state->len * sizeof(struct sha256)));
    codec_put_fixed(content, crc_32c(0, slice_of_string(content)), sizeof(uint32_t));
    g_autofree char *path = backup_path(archive, backup->id);
    return file_replace(path, slice_of_string(content), err);
}

bool archive_forget(const struct archive *archive, uint64_t id, struct error *err) {
    g_autofree char *path = backup_path(archive, id);
    return file_remove(path, err);
}

bool archive_read_rows(const struct archive *archive, const struct backup *backup,
                       state_row_fn *visit, void *context, struct error *err) {
    AUTO(state_reader_release) struct state_reader rows = {visit, .context = context};
    AUTO(blob_reader_release) struct blob_reader reader = {0};
    for (size_t i = 0; i < backup->state->len; i++) {
        struct slice bytes;
        if (!blobs_read(archive->blobs, &reader, &g_array_index(backup->state, struct sha256, i),
                        &bytes, err))
            return error_wrap(err, "read the backup's metadata");
        if (!bytes.ptr)
            return error_set(err, ERR_CORRUPT, "a chunk of the backup's metadata is missing");
        if (!state_reader_feed(&rows, bytes, err))
            return false;
    }
    return state_reader_end(&rows, err);
}

struct run_reading {
    run_visitor *visit;
    void *context;
};

static bool visit_if_run(struct slice key, struct slice stored, void *context, struct error *err) {
    const struct run_reading *reading = context;
    struct run run;
    return family_of(key) != FAMILY_CHUNKREF || (run_decode(row_decode(stored).value, &run, err) &&
                                                 reading->visit(&run, reading->context, err));
}

bool archive_read_runs(const struct archive *archive, const struct backup *backup,
                       run_visitor *visit, void *context, struct error *err) {
    return archive_read_rows(archive, backup, visit_if_run, &(struct run_reading){visit, context},
                             err);
}
