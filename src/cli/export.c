/* export.c is `talus export`, which writes a stopped node's objects as files. It reads them through
 * a read-only mirror of the data folder. */
#include "src/backup/export/export.h"

#include <sys/stat.h>

#include "src/admin/reports/fields.h"
#include "src/backup/export/export_tree.h"
#include "src/base/log.h"
#include "src/cli/commands.h"
#include "src/cli/options/drive_options.h"
#include "src/cli/options/root_keys.h"
#include "src/cli/printing.h"
#include "src/node/offline_node.h"
#include "src/object/crypto/vault.h"

static const char summary[] =
    "Writes the current objects of a stopped node as OUT/BUCKET/KEY. Arguments name the buckets\n"
    "to export; by default all. OUT/" EXPORT_NOTES " gets their metadata, the objects whose keys\n"
    "cannot be paths, and a list of those that cannot be read. If there are any, it exits with 3.";

static json_t *describe(const struct export *export, const struct mirror_faults *faults,
                        const char *out) {
    g_autofree char *notes = g_build_filename(out, EXPORT_NOTES, NULL);
    json_t *report = json_object();
    set_number(report, "buckets", export->exported_buckets);
    set_number(report, "objects", export->exported_objects);
    set_number(report, "exported_bytes", export->exported_bytes);
    set_number(report, "escaped_keys", export->escaped_objects);
    set_number(report, "failures", export->failures);
    json_object_set_new(report, "log_damaged", json_boolean(faults->log.cause[0]));
    json_object_set_new(report, "lists", json_path(notes));
    return report;
}

static bool open_node(struct offline_node *node, const struct data_folder *folder, bool applies_log,
                      struct mirror_faults *faults, struct error *err) {
    if (!offline_node_open_mirror(
            node, folder, (struct readonly_mirror_use){applies_log, .needs_sound_index = true},
            faults, err))
        return false;
    if (faults->folder.cause[0])
        log_warning("%s", faults->folder.cause);
    if (faults->log.cause[0])
        log_error("the last writes may be missing: %s", faults->log.cause);
    if (faults->index.cause[0])
        log_warning("a temporary index is used: %s", faults->index.cause);
    return true;
}

int command_export(char **argv) {
    AUTO_OPTIONS options = {0};
    struct slice master_key = NO_SLICE;
    struct slice old_master_key = NO_SLICE;
    const char *path;
    const char *out;
    struct drive_settings drives;
    struct error err;
    if (!options_load(&options, FOR_EXPORT, argv, summary, &err) ||
        !option_folder(&options, OPTION_DATA, &path, &err) ||
        !drive_options_read(&options, path, &drives, &err) ||
        !option_folder(&options, OPTION_TO, &out, &err) ||
        !root_keys_find_master(&options, &master_key, &old_master_key, &err))
        return command_fail(&err, options.json, EXIT_USAGE);
    umask(S_IRWXG | S_IRWXO);
    AUTO(data_folder_close) struct data_folder folder = {0};
    AUTO_OFFLINE_NODE node = {.given = &drives.given};
    struct mirror_faults faults;
    if (!offline_node_open_folder(path, &drives.given, &folder, &err) ||
        !open_node(&node, &folder, !option_is_flag(&options, OPTION_WITHOUT_LOG), &faults, &err))
        return command_fail(&err, options.json, EXIT_FAILURE);
    struct objects *objects = &node.storage.objects;
    objects->vault = vault_new(objects->cluster, master_key, old_master_key);
    struct export export = {objects, &(struct keyring){.vault = objects->vault},
                            .buckets = options.words};
    if (!export_run(&export, out, &err))
        return command_fail(&err, options.json, EXIT_FAILURE);
    json_auto_t *report = describe(&export, &faults, out);
    print_report(report, options.json);
    return export.failures || faults.log.cause[0] ? EXIT_DAMAGE : EXIT_SUCCESS;
}
