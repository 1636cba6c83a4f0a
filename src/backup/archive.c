#include "src/backup/archive.h"

#include <sys/file.h>

#include "keys/schema/value.h"
#include "keys/txn/txn.h"
#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/base/log.h"

#define LABEL_FILE "talus-backup"
#define LIST_FOLDER "backups"
#define ORIGIN_FOLDER "origins"

enum {
    ID_DIGITS = 8
};

static char *path_in(const struct archive *archive, const char *name) {
    return g_build_filename(archive->path, name, NULL);
}

static bool has_entry(const struct archive *archive, const char *name) {
    g_autofree char *path = path_in(archive, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static char *backup_path(const struct archive *archive, uint64_t id) {
    return g_strdup_printf("%s/" LIST_FOLDER "/" BACKUP_ID_FORMAT ".backup", archive->path, id);
}

static char *origin_path(const struct archive *archive, uint64_t id) {
    return g_strdup_printf("%s/" ORIGIN_FOLDER "/" BACKUP_ID_FORMAT ".origin", archive->path, id);
}

static bool read_label(const struct archive *archive, uint64_t *lineage, struct error *err) {
    if (!has_entry(archive, LABEL_FILE))
        return error_set(err, ERR_INVALID_ARGUMENT, "it has no " LABEL_FILE " file");
    AUTO_ARENA arena = {0};
    g_autofree char *path = path_in(archive, LABEL_FILE);
    struct slice content;
    return (file_load(path, &arena, &content, err) && number_decode(content, lineage, err)) ||
           error_wrap(err, "read its " LABEL_FILE " file");
}

static bool write_label(const struct archive *archive, uint64_t lineage, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = path_in(archive, LABEL_FILE);
    return file_replace(path, number_encode(&arena, lineage), err);
}

/* An origin has a CRC and the label has none, so the label is trusted only if no origin can be
 * read. */
static bool read_lineage(struct archive *archive, struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (has_entry(archive, LIST_FOLDER) && !archive_list(archive, &ids, err))
        return false;
    for (size_t i = ids ? ids->len : 0; i-- > 0 && !archive->lineage;)
        archive->lineage =
            archive_load_origin(archive, g_array_index(ids, uint64_t, i), NULL).lineage;
    return archive->lineage || read_label(archive, &archive->lineage, err);
}

static bool label_if_empty(const struct archive *archive, uint64_t lineage, struct error *err) {
    bool is_empty;
    if (has_entry(archive, LABEL_FILE) || has_entry(archive, ORIGIN_FOLDER))
        return true;
    g_autofree char *draft = path_in(archive, LABEL_FILE ".new");
    if (!file_remove(draft, err) || !file_tree_is_empty(archive->path, &is_empty, err))
        return false;
    if (!is_empty)
        return error_set(err, ERR_INVALID_ARGUMENT, "it is neither empty nor a folder of backups");
    return write_label(archive, lineage, err);
}

static bool repair_label(const struct archive *archive, struct error *err) {
    uint64_t labelled;
    if (read_label(archive, &labelled, err) && labelled == archive->lineage)
        return true;
    log_warning("the folder's " LABEL_FILE " file is damaged, and is written anew");
    return write_label(archive, archive->lineage, err);
}

static bool prepare(struct archive *archive, uint64_t lineage, struct error *err) {
    if (!folder_create(archive->path, err) ||
        !folder_lock(archive->path, LOCK_EX, &archive->lock_fd, err) ||
        !label_if_empty(archive, lineage, err) || !read_lineage(archive, err))
        return false;
    if (archive->lineage != lineage)
        return error_set(err, ERR_INVALID_ARGUMENT, "it holds the backups of another cluster");
    g_autofree char *list = path_in(archive, LIST_FOLDER);
    g_autofree char *origins = path_in(archive, ORIGIN_FOLDER);
    return repair_label(archive, err) && folder_create(list, err) && folder_create(origins, err) &&
           archive_extents_remove_scratch(archive->path, err);
}

bool archive_open_to_write(struct archive *archive, const char *path, uint64_t lineage,
                           struct error *err) {
    *archive = (struct archive){path, .lock_fd = -1};
    return prepare(archive, lineage, err) || error_wrap(err, "cannot back up to %s", path);
}

/* Goes on without a lineage if need be, since a lost label must not make the backups unreadable. */
static bool prepare_to_read(struct archive *archive, struct error *err) {
    if (!folder_lock(archive->path, LOCK_SH, &archive->lock_fd, err))
        return false;
    if (read_lineage(archive, err))
        return true;
    if (!has_entry(archive, LIST_FOLDER))
        return false;
    log_warning("%s", err->cause);
    archive->lineage = 0;
    return true;
}

bool archive_open(struct archive *archive, const char *path, struct error *err) {
    *archive = (struct archive){path, .lock_fd = -1};
    return prepare_to_read(archive, err) || error_wrap(err, "cannot read backups in %s", path);
}

void archive_close(struct archive *archive) {
    g_clear_pointer(&archive->extents, archive_extents_close);
    g_clear_pointer(&archive->chunk_store, chunk_store_close);
    if (archive->path)
        file_close_at(&archive->lock_fd);
}

const struct offline_repack *archive_stacks_for(const struct archive *archive,
                                                const struct backup *backup) {
    return archive->extents && backup->format >= FORMAT_2 ? &archive->extents->repack : NULL;
}

uint64_t archive_stored_bytes(const struct archive *archive) {
    return archive->extents ? replicas_stored_bytes(&archive->extents->repack.replicas)
                            : chunk_store_stats(archive->chunk_store).stored_bytes;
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
    out->id = id;
    return (file_load(path, &arena, &content, err) && backup_decode(content, out, err)) ||
           error_wrap(err, "backup " BACKUP_ID_FORMAT, id);
}

struct origin archive_load_origin(const struct archive *archive, uint64_t id,
                                  const struct backup *backup) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = origin_path(archive, id);
    struct slice content;
    struct origin origin = {0};
    struct error ignored;
    bool is_known = file_load(path, &arena, &content, &ignored) &&
                    origin_decode(content, &origin, &ignored) &&
                    (!backup || backup->taken_ms == origin.taken_ms);
    return is_known ? origin : (struct origin){0};
}

bool archive_add(const struct archive *archive, struct backup *backup, const struct origin *origin,
                 struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!archive_list(archive, &ids, err))
        return false;
    backup->id = 1 + (ids->len ? g_array_index(ids, uint64_t, ids->len - 1) : 0);
    AUTO_ARENA arena = {0};
    g_autofree char *origin_file = origin_path(archive, backup->id);
    g_autofree char *backup_file = backup_path(archive, backup->id);
    return file_replace(origin_file, origin_encode(&arena, origin), err) &&
           file_replace(backup_file, backup_encode(&arena, backup), err);
}

bool archive_forget(const struct archive *archive, uint64_t id, struct error *err) {
    g_autofree char *backup_file = backup_path(archive, id);
    g_autofree char *origin_file = origin_path(archive, id);
    return file_remove(backup_file, err) && file_remove(origin_file, err);
}

bool archive_read_rows(const struct archive *archive, const struct backup *backup,
                       state_row_fn *visit, void *context, struct error *err) {
    AUTO(state_reader_release) struct state_reader rows = {visit, .context = context};
    AUTO(stored_chunk_reader_release) struct stored_chunk_reader reader = {0};
    for (size_t i = 0; i < backup->state->len; i++) {
        struct slice bytes;
        if (!chunk_store_read(archive->chunk_store, &reader,
                              &g_array_index(backup->state, struct sha256, i), &bytes, err))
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
