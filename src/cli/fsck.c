/* fsck.c is `talus fsck`, which checks a stopped node through a read-only mirror of its data
 * folder. Only --repair changes the folder. */
#include "src/audit/fsck.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "src/admin/reports/damage_report.h"
#include "src/admin/reports/fields.h"
#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/cli/commands.h"
#include "src/cli/options/drive_options.h"
#include "src/cli/printing.h"
#include "src/node/folder/log_watermark.h"
#include "src/node/offline_node.h"

enum {
    PROBLEMS_LISTED_MAX = 100, /* Of each kind. */
    OBJECTS_LISTED_MAX = 100000,
};

static const char summary[] =
    "Reads all that a stopped node stores, and names the objects that are damaged.\n"
    "It changes nothing without --repair. It exits with 0 if all is whole, and with 3 if not.";

struct findings {
    /* Must come first: damage_rows_add gets this struct as its context. */
    struct damage_rows objects;
    json_t *problems;
    uint64_t problem_counts[PROBLEM_KINDS];
    uint64_t drive_problems;
};

static void list_problem(struct findings *findings, const char *kind, const char *detail) {
    g_autofree char *text = g_utf8_make_valid(detail, -1);
    json_array_append_new(findings->problems, json_pack("{ss ss}", "kind", kind, "detail", text));
}

static void add_problem(enum problem_kind kind, const char *detail, void *context) {
    struct findings *findings = context;
    if (++findings->problem_counts[kind] <= PROBLEMS_LISTED_MAX)
        list_problem(findings, problem_kind_names[kind], detail);
}

static void add_drive_problem(const char *detail, void *context) {
    struct findings *findings = context;
    findings->drive_problems++;
    list_problem(findings, "drive", detail);
}

static void check_drives(const struct drive_set *drives, struct findings *findings) {
    FOR_EACH_DRIVE(drive, drives) {
        if (drive_is_sound(drive))
            continue;
        g_autofree char *detail =
            g_strdup_printf("drive %s is %s: %s", drive->path, drive_health_names[drive->health],
                            drive_trouble(drive).cause);
        add_drive_problem(detail, findings);
    }
}

static json_t *describe(const struct fsck *fsck, const struct findings *findings) {
    uint64_t problems = findings->drive_problems;
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++)
        problems += findings->problem_counts[kind];
    json_t *report = json_pack("{sb}", "clean", problems + findings->objects.count == 0);
    set_number(report, "checked_versions", fsck->versions);
    set_number(report, "checked_chunks", fsck->chunks);
    set_number(report, "checked_bytes", fsck->chunk_bytes);
    set_number(report, "damaged_chunks", fsck->damaged_chunks);
    set_number(report, "problems_found", problems);
    json_object_set(report, "problems", findings->problems);
    damage_rows_end(&findings->objects, report);
    return report;
}

static bool check(const struct data_folder *folder, const struct drive_paths *given,
                  bool applies_log, json_t **report, struct error *err) {
    AUTO_OFFLINE_NODE node = {.given = given};
    struct mirror_faults faults;
    json_auto_t *problems = json_array();
    struct findings findings = {.problems = problems};
    struct readonly_mirror_use use = {applies_log, .report_copy = add_drive_problem,
                                      .context = &findings};
    if (!offline_node_open_mirror(&node, folder, use, &faults, err))
        return false;
    findings.objects = damage_rows_begin(OBJECTS_LISTED_MAX);
    if (faults.folder.cause[0])
        add_drive_problem(faults.folder.cause, &findings);
    if (faults.log.cause[0])
        add_problem(PROBLEM_LOG, faults.log.cause, &findings);
    if (faults.index.cause[0])
        add_problem(PROBLEM_INDEX, faults.index.cause, &findings);
    struct fsck fsck = {&node.storage.replicas, add_problem, damage_rows_add, .context = &findings};
    fsck_run(&fsck);
    check_drives(node.drives, &findings);
    *report = describe(&fsck, &findings);
    return true;
}

/* Moves the old index to `kept`, and moves it back if no new index can be built. */
static bool rebuild_index(const struct data_folder *folder, const struct drive_paths *given,
                          const char *kept, struct error *err) {
    g_autofree char *index = g_build_filename(folder->path, "index", NULL);
    bool had_index = g_file_test(index, G_FILE_TEST_EXISTS);
    AUTO_OFFLINE_NODE node = {.given = given};
    if (!log_watermark_read(folder, &(uint64_t){0}, err) ||
        !offline_node_open_drives(&node, folder, err) ||
        (had_index && !file_rename(index, kept, err)))
        return false;
    struct chunk_store *chunk_store = NULL;
    bool is_rebuilt = chunk_store_open_on(folder->path, node.drives, false, &chunk_store, err);
    chunk_store_close(chunk_store);
    struct error later;
    if (!is_rebuilt && had_index &&
        !(file_tree_delete(index, &later) && file_rename(kept, index, &later)))
        return error_wrap(err, "the old index is in %s", kept);
    return is_rebuilt || error_wrap(err, "rebuild the index");
}

static bool repair_and_check(const struct data_folder *folder, const struct drive_paths *given,
                             bool applies_log, json_t **report, struct error *err) {
    g_autofree char *kept =
        g_strdup_printf("%s/index-before-repair-%" PRIu64, folder->path, clock_wall_ms());
    if (!rebuild_index(folder, given, kept, err) || !check(folder, given, applies_log, report, err))
        return false;
    if (json_is_true(json_object_get(*report, "clean")))
        return file_tree_delete(kept, err);
    if (g_file_test(kept, G_FILE_TEST_EXISTS))
        json_object_set_new(*report, "old_index", json_path(kept));
    return true;
}

int command_fsck(char **argv) {
    AUTO_OPTIONS options = {0};
    const char *path;
    struct drive_settings drives;
    struct error err;
    if (!options_load(&options, FOR_FSCK, argv, summary, &err) ||
        !options_refuse_words(&options, &err) ||
        !option_folder(&options, OPTION_DATA, &path, &err) ||
        !drive_options_read(&options, path, &drives, &err))
        return command_fail(&err, options.json, EXIT_USAGE);
    umask(S_IRWXG | S_IRWXO);
    bool repairs = option_is_flag(&options, OPTION_REPAIR);
    bool applies_log = !option_is_flag(&options, OPTION_WITHOUT_LOG);
    AUTO(data_folder_close) struct data_folder folder = {0};
    json_auto_t *report = NULL;
    if (!(repairs ? data_folder_open(path, USE_REPAIR, &folder, &err)
                  : offline_node_open_folder(path, &drives.given, &folder, &err)) ||
        !(repairs ? repair_and_check : check)(&folder, &drives.given, applies_log, &report, &err))
        return command_fail(&err, options.json, EXIT_FAILURE);
    print_report(report, options.json);
    return json_is_true(json_object_get(report, "clean")) ? EXIT_SUCCESS : EXIT_DAMAGE;
}
