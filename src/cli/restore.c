/* talus restore: makes a new node from a backup, which it reads through a shadow. The node has a
 * new cluster id, so no member of the old cluster can join it. */
#include "src/backup/restore.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "src/admin/fields.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/base/tree.h"
#include "src/blob/verify.h"
#include "src/cli/commands.h"
#include "src/cli/lone_node.h"
#include "src/cli/options.h"
#include "src/cli/printing.h"
#include "src/cli/shadow.h"
#include "src/object/bucket.h"

static const char summary[] =
    "Makes the empty folder --data the first node of a new cluster, with all that a backup holds.\n"
    "It exits with 3 if the backup lacks some chunks, and the rest is restored.";

static json_t *describe_backup(const struct backup *backup) {
    return json_pack("{so so sI}", "backup", json_sprintf(BACKUP_ID_FORMAT, backup->id), "taken",
                     json_date(backup->taken_ms), "missing_bytes",
                     (json_int_t)backup->missing_bytes);
}

static bool list_backups(const struct archive *archive, json_t **report, struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!archive_list(archive, &ids, err))
        return false;
    json_t *rows = json_array();
    *report = json_pack("{so}", "backups", rows);
    for (size_t i = 0; i < ids->len; i++) {
        AUTO_BACKUP backup = {0};
        if (archive_load(archive, g_array_index(ids, uint64_t, i), &backup, err))
            json_array_append_new(rows, describe_backup(&backup));
        else
            log_error("%s", err->cause);
    }
    return true;
}

static bool choose_backup(const struct archive *archive, const char *wanted, struct backup *out,
                          struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!archive_list(archive, &ids, err))
        return false;
    for (size_t i = ids->len; i-- > 0;) {
        uint64_t id = g_array_index(ids, uint64_t, i);
        uint64_t wanted_id;
        if (!wanted || (slice_to_number(slice_of(wanted), 16, &wanted_id) && wanted_id == id))
            return archive_load(archive, id, out, err);
    }
    if (wanted)
        return error_set(err, ERR_INVALID_ARGUMENT, "there is no backup '%s': see --list", wanted);
    return error_set(err, ERR_INVALID_ARGUMENT, "no backup in %s was finished", archive->path);
}

static bool open_chunks(struct archive *archive, struct error *err) {
    if (!shadow_enter(archive->path, err))
        return false;
    if (blobs_open(SHADOW_PATH, false, &archive->blobs, err) && verify_index(archive->blobs, err))
        return true;
    g_clear_pointer(&archive->blobs, blobs_close);
    log_warning("a temporary index is used: %s", err->cause);
    return tree_delete(SHADOW_PATH "/index", err) &&
           blobs_open(SHADOW_PATH, false, &archive->blobs, err);
}

static bool begin_log(struct data_folder *folder, json_t *report, struct error *err) {
    AUTO_LONE_NODE node = {0};
    struct usage usage;
    if (!lone_node_open(&node, folder, ORIGIN_RESTORE, err) ||
        !bucket_total_usage(&node.storage.objects, &usage, err))
        return false;
    set_number(report, "buckets", usage.buckets);
    set_number(report, "objects", usage.objects);
    set_number(report, "logical_bytes", usage.bytes);
    return true;
}

static bool restore(struct archive *archive, const char *wanted, const char *path, json_t **report,
                    struct error *err) {
    AUTO_BACKUP backup = {0};
    AUTO(data_folder_close) struct data_folder folder = {0};
    struct gathering gathering;
    if (!choose_backup(archive, wanted, &backup, err) ||
        !data_folder_open(path, USE_RESTORE, &folder, err) || !open_chunks(archive, err) ||
        !restore_stores(archive, &backup, path, &gathering, err))
        return false;
    backup.missing_bytes = gathering.missing_bytes;
    *report = describe_backup(&backup);
    folder.cluster_id = random_id();
    folder.lineage = archive->lineage;
    return begin_log(&folder, *report, err) && data_folder_set_state(&folder, FOLDER_READY, err);
}

int command_restore(char **argv) {
    AUTO_OPTIONS options = {0};
    const char *from;
    const char *path = NULL;
    struct error err;
    if (!options_load(&options, FOR_RESTORE, argv, summary, &err) ||
        !options_refuse_words(&options, &err) ||
        !option_folder(&options, OPTION_FROM, &from, &err) ||
        !(option_is_flag(&options, OPTION_LIST) ||
          option_folder(&options, OPTION_DATA, &path, &err)))
        return command_fail(&err, options.json, EXIT_USAGE);
    umask(S_IRWXG | S_IRWXO);
    AUTO(archive_close) struct archive archive = {0};
    json_auto_t *report = NULL;
    if (!archive_open(&archive, from, &err) ||
        !(path ? restore(&archive, option_text(&options, OPTION_BACKUP), path, &report, &err)
               : list_backups(&archive, &report, &err)))
        return command_fail(&err, options.json, EXIT_FAILURE);
    print_report(report, options.json);
    if (!json_integer_value(json_object_get(report, "missing_bytes")))
        return EXIT_SUCCESS;
    log_error(
        "the backup lacks chunks: once the node runs, 'talus admin damage' names their objects");
    return EXIT_DAMAGE;
}
