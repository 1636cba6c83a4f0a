/* admin_backup.c is `talus admin backup`. It downloads a cluster's metadata, and the chunks that
 * the archive lacks, into an archive on the machine where it runs. It trusts no chunk in the
 * archive that it has not read. */
#include <sys/stat.h>

#include "raft/state/rows.h"
#include "src/admin/reports/fields.h"
#include "src/backup/archive_chunks.h"
#include "src/backup/archive_repair.h"
#include "src/backup/archive_stacking.h"
#include "src/backup/prune.h"
#include "src/backup/state_chunker.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/cli/admin/admin_procedures.h"
#include "src/cli/admin/backup_hold.h"
#include "src/cli/commands.h"

struct backup_job {
    struct admin_link *link;
    const struct backup_request *request;
    struct archive archive;
    struct catalog catalog;
    struct verification verification;
    struct chunk_transfer transfer;
    struct backup backup;
    struct origin origin;
    uint64_t stored_before;
    bool is_read_only;
    GArray *broken; /* The ids of the older backups that are not whole. */
};

static void backup_job_release(struct backup_job *job) {
    g_array_unref(job->broken);
    backup_release(&job->backup);
    catalog_release(&job->catalog);
    archive_close(&job->archive);
}

static bool reload_catalog(struct backup_job *job, struct error *err) {
    catalog_release(&job->catalog);
    return catalog_load(&job->archive, &job->catalog, err);
}

static bool open_folder(struct backup_job *job, struct error *err) {
    if (!archive_open_to_write(&job->archive, job->request->folder, job->origin.lineage, err) ||
        !reload_catalog(job, err))
        return false;
    for (size_t i = 0; i < job->catalog.count; i++) {
        const struct catalog_entry *entry = &job->catalog.entries[i];
        /* A backup of a newer format stops the command, since this build might mistake what it
         * cannot read for damage. */
        if (!entry->is_readable && entry->problem.code == ERR_NEWER_FORMAT) {
            *err = entry->problem;
            return false;
        }
    }
    return archive_chunks_open_to_write(&job->archive, &job->verification, err);
}

static bool note_row(struct slice key, struct slice stored, void *context, struct error *err) {
    struct backup_job *job = context;
    struct counters progress;
    uint64_t level;
    if (slice_equal(key, FORMAT_KEY))
        return number_decode(row_decode(stored).value, &level, err) &&
               backup_set_format(&job->backup, level, err);
    if (!slice_equal(key, PROGRESS_KEY))
        return true;
    if (!counters_decode(stored, &progress, err))
        return false;
    /* The applied index is the first field of the progress row. */
    job->origin.applied_index = progress.fields[0];
    return true;
}

static bool copy_state(struct backup_job *job, struct error *err) {
    AUTO(state_chunker_release)
    struct state_chunker chunker = state_chunker_begin(&job->archive, &job->backup);
    g_autofree char *path = g_strdup_printf("/admin/backup/state?format=%d", FORMAT_NEWEST);
    job->backup.taken_ms = clock_wall_ms();
    job->backup.format = FORMAT_OLDEST;
    return admin_download(job->link, "GET", path, NULL, (struct sink){state_chunker_add, &chunker},
                          err) &&
           state_chunker_end(&chunker, err) &&
           archive_read_rows(&job->archive, &job->backup, note_row, job, err);
}

static bool fetch_chunks(struct chunk *chunks, size_t count, struct arena *arena, void *link,
                         struct error *err) {
    g_autoptr(GString) shas = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        slice_append(shas, sha256_slice(&chunks[i].sha));
    json_auto_t *body = json_pack("{ss}", "sha256s", base64_encode(arena, slice_of_string(shas)));
    g_autoptr(GString) reply = g_string_new(NULL);
    if (!admin_download(link, "POST", "/admin/backup/chunks", body, sink_to_string(reply), err))
        return false;
    struct cursor cursor = {.rest = arena_take(arena, g_steal_pointer(&reply))};
    for (size_t i = 0; i < count; i++) {
        chunks[i].bytes = cursor_bytes(&cursor);
        cursor.failed |= chunks[i].bytes.len > RECORD_PAYLOAD_MAX;
    }
    return cursor_done(&cursor) || error_set(err, ERR_INTERNAL, "the node's chunks are malformed");
}

static void choose_origin(struct backup_job *job) {
    struct origin *origin = &job->origin;
    origin->taken_ms = job->backup.taken_ms;
    if (origin->folder_count == 0) {
        log_warning("the node does not say which store it is, so this backup's origin is unknown");
        return;
    }
    /* A read-only node may be behind its own store, so its applied index is ignored. That is safe,
     * since such a backup prunes nothing. */
    struct origin store = *origin;
    if (job->is_read_only)
        store.applied_index = UINT64_MAX;
    const struct origin *known = catalog_find_origin(&job->catalog, &store);
    if (known) {
        origin->id = known->id;
        origin->applied_index = MAX(origin->applied_index, known->applied_index);
        return;
    }
    origin->id = random_id();
    if (job->catalog.count)
        log_warning("no other backup in the folder is known to be this store's, so --keep leaves "
                    "them: see 'talus restore --list' and --prune-origin");
}

static bool copy_chunks(struct backup_job *job, struct error *err) {
    struct archive *archive = &job->archive;
    if (!archive_stacking_begin(archive, &job->catalog, &job->backup, err))
        return false;
    job->stored_before += archive->extents ? archive->extents->found_bytes : 0;
    job->transfer =
        (struct chunk_transfer){archive->chunk_store, ARCHIVE_STAMP_TS, fetch_chunks, job->link,
                                .stacks = archive_stacks_for(archive, &job->backup)};
    return archive_stacking_run(archive, &job->backup, &job->transfer, err) &&
           (!archive->extents || archive_extents_mend(archive->extents, err)) &&
           chunk_transfer_run(archive, &job->backup, &job->transfer, err) &&
           archive_chunks_read_back(archive, &job->verification, err);
}

static bool add_backup(struct backup_job *job, struct error *err) {
    if (!copy_state(job, err) || !copy_chunks(job, err))
        return false;
    job->backup.missing_bytes = job->transfer.missing_bytes;
    choose_origin(job);
    if (!archive_add(&job->archive, &job->backup, &job->origin, err) || !reload_catalog(job, err))
        return false;
    const struct catalog *catalog = &job->catalog;
    const struct catalog_entry *newest =
        catalog->count ? &catalog->entries[catalog->count - 1] : NULL;
    return (newest && newest->id == job->backup.id && newest->is_readable) ||
           error_set(err, ERR_CORRUPT, "the new backup's file cannot be read back");
}

static bool must_verify_all(const struct backup_request *request) {
    return request->retention.keep || request->verifies;
}

static bool may_lack_stacks(const struct backup_job *job) {
    return job->archive.extents && job->archive.extents->may_lack_chunks;
}

static bool check_older_backups(struct backup_job *job, struct error *err) {
    /* Nothing is surplus if the new backup lacks chunks or comes from a read-only node, since an
     * older backup may then have the only good copy, or the last writes. */
    if (!job->backup.missing_bytes && !job->is_read_only)
        catalog_mark_surplus(&job->catalog, &job->request->retention);
    if (!must_verify_all(job->request) && !job->verification.damaged_chunks &&
        !may_lack_stacks(job))
        return true;
    return (archive_repair(&job->archive, &job->catalog, &job->transfer, job->broken, err) &&
            archive_chunks_read_back(&job->archive, &job->verification, err)) ||
           error_wrap(err, "the backup is made, but the older ones are not checked");
}

static json_t *list_broken(const GArray *ids) {
    json_t *rows = json_array();
    for (size_t i = 0; i < ids->len; i++) {
        json_t *id = json_sprintf(BACKUP_ID_FORMAT, g_array_index(ids, uint64_t, i));
        json_array_append_new(rows, json_pack("{so}", "backup", id));
    }
    return rows;
}

static void describe(const struct backup_job *job, json_t *report) {
    const struct archive_extents *extents = job->archive.extents;
    uint64_t stored_bytes = archive_stored_bytes(&job->archive);
    json_object_set_new(report, "backup", json_sprintf(BACKUP_ID_FORMAT, job->backup.id));
    json_object_set_new(report, "taken", json_date(job->backup.taken_ms));
    json_object_set_new(report, "origin", json_string(origin_name(job->origin.id).text));
    if (job->is_read_only)
        json_object_set_new(report, "read_only_node", json_true());
    set_number(report, "referenced_bytes", job->transfer.referenced_bytes);
    set_number(report, "fetched_bytes", job->transfer.copied_bytes);
    set_number(report, "added_bytes", stored_bytes - MIN(job->stored_before, stored_bytes));
    set_number(report, "missing_bytes", job->backup.missing_bytes);
    set_number(report, "damaged_chunks_in_folder",
               job->verification.damaged_chunks + (extents ? extents->damaged_chunks : 0));
    json_object_set_new(report, "damaged_backups", list_broken(job->broken));
}

/* Does every step that needs the cluster, under a hold. Pruning comes afterwards. */
static bool take_backup(struct backup_job *job, struct error *err) {
    AUTO(backup_hold_end) struct backup_hold hold = {.link = {.target = job->link->target}};
    if (!backup_hold_take(&hold, &job->origin, err) || !open_folder(job, err))
        return false;
    job->is_read_only = hold.is_read_only;
    job->stored_before = archive_stored_bytes(&job->archive);
    return add_backup(job, err) && check_older_backups(job, err);
}

/* Returns the exit status. */
static int prune_if_whole(const struct backup_job *job, uint64_t *deleted) {
    if (job->backup.missing_bytes) {
        log_error(
            "some chunks are on no node that is up: 'talus admin damage' names their objects");
        return EXIT_DAMAGE;
    }
    if (job->broken->len && must_verify_all(job->request)) {
        log_error("the new backup is whole, but none is deleted while an older one is damaged: to "
                  "give that one up, delete its file in %s/backups",
                  job->archive.path);
        return EXIT_DAMAGE;
    }
    if (job->is_read_only)
        log_warning(
            "a node that is read-only may lack the last writes, so no older backup is deleted");
    struct error err;
    if (prune(&job->archive, &job->catalog, deleted, &err))
        return EXIT_SUCCESS;
    log_error("the backup is whole, but older ones are not deleted: %s", err.cause);
    return err.code == ERR_CORRUPT ? EXIT_DAMAGE : EXIT_FAILURE;
}

/* A damaged extent may hold the last copy of a chunk, until every backup is known to be whole
 * without it. The older backups are always checked if the extents may lack chunks, but for the
 * surplus ones, which only a successful pruning has deleted. */
static bool settle(const struct backup_job *job, int status, struct error *err) {
    bool is_all_whole = status == EXIT_SUCCESS && job->broken->len == 0;
    if (!job->archive.extents || status == EXIT_FAILURE || (may_lack_stacks(job) && !is_all_whole))
        return true;
    return archive_extents_settle(job->archive.extents, err) ||
           error_wrap(err, "the backup is made, but the folder is not tidied");
}

static bool has_new_damage(const struct backup_job *job) {
    return job->archive.extents && archive_extents_has_new_damage(job->archive.extents);
}

static void warn_of_absent_origins(const struct backup_job *job) {
    const struct retention_policy *policy = &job->request->retention;
    for (size_t i = 0; i < policy->named_count; i++)
        if (!catalog_count_origin(&job->catalog, policy->named[i]))
            log_warning("no backup in the folder has the origin %s",
                        origin_name(policy->named[i]).text);
}

bool admin_backup(struct admin_link *link, const struct admin_request *request, json_t **report,
                  int *status, struct error *err) {
    umask(S_IRWXG | S_IRWXO);
    AUTO(backup_job_release)
    struct backup_job job = {link, &request->backup,
                             .broken = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    *report = json_object();
    if (!take_backup(&job, err))
        return false;
    /* Returning space can move chunks to a new pack. */
    if (!archive_stacking_end(&job.archive, err) ||
        !archive_chunks_read_back(&job.archive, &job.verification, err))
        return error_wrap(err, "the backup is made, but the folder is not tidied");
    describe(&job, *report);
    warn_of_absent_origins(&job);
    uint64_t deleted = 0;
    *status = has_new_damage(&job) ? EXIT_DAMAGE : prune_if_whole(&job, &deleted);
    set_number(*report, "deleted_backups", deleted);
    bool is_sound = !has_new_damage(&job);
    if (!is_sound) {
        log_error("the folder's disk has damaged an extent during this backup: run it again");
        *status = EXIT_DAMAGE;
    }
    if ((is_sound && !settle(&job, *status, err)) || !reload_catalog(&job, err))
        return false;
    set_number(*report, "backups_of_other_origins", catalog_count_foreign(&job.catalog));
    return true;
}
