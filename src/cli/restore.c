/* restore.c is `talus restore`, which makes a new node from a backup. It reads the archive's packs
 * through a read-only mirror. The node gets a new cluster id, so no member of the old cluster can
 * join it. */
#include "src/backup/restore.h"

#include <stdio.h>
#include <sys/stat.h>

#include "src/admin/reports/fields.h"
#include "src/admin/reports/pause_report.h"
#include "src/backup/archive_chunks.h"
#include "src/backup/catalog.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/cli/commands.h"
#include "src/cli/credential_report.h"
#include "src/cli/options/drive_options.h"
#include "src/cli/printing.h"
#include "src/node/folder/readonly_mirror.h"
#include "src/node/offline_node.h"
#include "src/object/bucket.h"

static const char summary[] =
    "Makes the empty folder --data the first node of a new cluster, with all that a backup holds.\n"
    "It exits with 3 if the backup lacks some chunks, and the rest is restored.";

static json_t *describe_backup(const struct catalog_entry *entry) {
    json_t *row = json_pack(
        "{so so ss so}", "backup", json_sprintf(BACKUP_ID_FORMAT, entry->id), "taken",
        json_date(entry->taken_ms), "origin", origin_name(entry->origin.id).text, "source",
        entry->origin.source[0] ? json_path(entry->origin.source) : json_null());
    set_number(row, "format", entry->format);
    set_number(row, "missing_bytes", entry->missing_bytes);
    return row;
}

static json_t *list_backups(const struct catalog *catalog) {
    json_t *rows = json_array();
    for (size_t i = 0; i < catalog->count; i++) {
        if (catalog->entries[i].is_readable)
            json_array_append_new(rows, describe_backup(&catalog->entries[i]));
        else
            log_error("%s", catalog->entries[i].problem.cause);
    }
    return json_pack("{so}", "backups", rows);
}

static bool choose_backup(const struct catalog *catalog, const char *wanted,
                          const struct catalog_entry **out, struct error *err) {
    for (size_t i = catalog->count; i-- > 0;) {
        *out = &catalog->entries[i];
        uint64_t id;
        if (!wanted || (slice_to_number(slice_of(wanted), 16, &id) && id == (*out)->id))
            return true;
    }
    if (wanted)
        return error_set(err, ERR_INVALID_ARGUMENT, "there is no backup '%s': see --list", wanted);
    return error_set(err, ERR_INVALID_ARGUMENT, "no backup in this folder was finished");
}

/* The newest backup is the default, but it may come from a store that was only restored as a
 * drill. */
static void warn_of_other_origins(const struct catalog *catalog,
                                  const struct catalog_entry *newest) {
    if (catalog_count_origin(catalog, newest->origin.id) < catalog->count)
        log_warning("the folder has backups of several origins, and the newest is from %s: --list "
                    "shows them, and --backup picks another",
                    origin_name(newest->origin.id).text);
}

static bool begin_log(struct data_folder *folder, json_t *report, struct error *err) {
    AUTO_OFFLINE_NODE node = {0};
    struct usage usage;
    if (!offline_node_open(&node, folder, ORIGIN_RESTORE, err) ||
        !bucket_total_usage(&node.storage.objects, &usage, err))
        return false;
    set_number(report, "buckets", usage.buckets);
    set_number(report, "objects", usage.objects);
    set_number(report, "logical_bytes", usage.bytes);
    struct cluster *cluster = node.storage.objects.cluster;
    /* One user's damaged row must not fail the whole restore. */
    if (!credential_report_add(cluster, report, err))
        log_error("not all identities and channels are listed: %s", err->cause);
    return pause_report_add(cluster, report, err);
}

/* Drives need format 2, which the store reaches at its first start if the backup is older. */
static bool fill_folder(const struct archive *archive, const struct backup *backup,
                        struct data_folder *folder, const struct drive_settings *drives,
                        struct chunk_transfer *transfer, struct error *err) {
    folder->cluster_id = random_id();
    folder->lineage = archive->lineage ? archive->lineage : folder->cluster_id;
    folder->format = drives->given.count ? FORMAT_2 : folder->format;
    AUTO_OFFLINE_NODE node = {.given = &drives->given};
    if (!offline_node_open_drives(&node, folder, err))
        return false;
    if (drive_set_has_drives(node.drives) && !drives->given.count)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "the restore that was cut short had drives: give its --drive again");
    struct restore_target target = {folder->path, folder->node_id, node.drives,
                                    drives->parity ? drives->parity : COPIES_DEFAULT - 1};
    return restore_stores(archive, backup, &target, transfer, err);
}

static bool restore(struct archive *archive, const struct catalog *catalog, const char *wanted,
                    const char *path, const struct drive_settings *drives, json_t **report,
                    struct error *err) {
    const struct catalog_entry *entry;
    AUTO_BACKUP backup = {0};
    if (!choose_backup(catalog, wanted, &entry, err) ||
        !archive_load(archive, entry->id, &backup, err))
        return false;
    if (!wanted)
        warn_of_other_origins(catalog, entry);
    AUTO(data_folder_close) struct data_folder folder = {0};
    struct chunk_transfer transfer;
    if (!data_folder_open(path, USE_RESTORE, &folder, err) ||
        !readonly_mirror_enter(archive->path, err) ||
        !archive_chunks_open(archive, MIRROR_PATH, err) ||
        !fill_folder(archive, &backup, &folder, drives, &transfer, err))
        return false;
    *report = describe_backup(entry);
    set_number(*report, "missing_bytes", transfer.missing_bytes);
    return begin_log(&folder, *report, err) && data_folder_set_state(&folder, FOLDER_READY, err);
}

static void print_advice(const json_t *report) {
    if (json_array_size(json_object_get(report, "users")) ||
        json_array_size(json_object_get(report, "roles")) ||
        json_array_size(json_object_get(report, "channels")))
        puts("\nThese keys, roles and tokens are as they were at the backup. Revoke again any that "
             "was revoked since.");
}

int command_restore(char **argv) {
    AUTO_OPTIONS options = {0};
    const char *from;
    const char *path = NULL;
    struct drive_settings drives;
    struct error err;
    if (!options_load(&options, FOR_RESTORE, argv, summary, &err) ||
        !options_refuse_words(&options, &err) ||
        !option_folder(&options, OPTION_FROM, &from, &err) ||
        !(option_is_flag(&options, OPTION_LIST) ||
          (option_folder(&options, OPTION_DATA, &path, &err) &&
           drive_options_read(&options, path, &drives, &err))))
        return command_fail(&err, options.json, EXIT_USAGE);
    umask(S_IRWXG | S_IRWXO);
    AUTO(archive_close) struct archive archive = {0};
    json_auto_t *report = NULL;
    AUTO_CATALOG catalog = {0};
    if (!archive_open(&archive, from, &err) || !catalog_load(&archive, &catalog, &err))
        return command_fail(&err, options.json, EXIT_FAILURE);
    if (!path)
        report = list_backups(&catalog);
    else if (!restore(&archive, &catalog, option_text(&options, OPTION_BACKUP), path, &drives,
                      &report, &err))
        return command_fail(&err, options.json, EXIT_FAILURE);
    print_report(report, options.json);
    if (!options.json)
        print_advice(report);
    if (!json_integer_value(json_object_get(report, "missing_bytes")))
        return EXIT_SUCCESS;
    log_error(
        "the backup lacks chunks: once the node runs, 'talus admin damage' names their objects");
    return EXIT_DAMAGE;
}
