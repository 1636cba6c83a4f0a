/* recover.c is `talus recover`, which makes a new cluster from the surviving nodes of a cluster
 * that has lost its majority. The new cluster has another id, so a node that was taken for lost
 * cannot come back with its old vote. */
#include <stdio.h>
#include <sys/stat.h>

#include "keys/schema/hlc.h"
#include "raft/membership/membership.h"
#include "src/admin/reports/damage_report.h"
#include "src/base/date.h"
#include "src/base/random.h"
#include "src/cli/commands.h"
#include "src/cli/options/drive_options.h"
#include "src/cli/printing.h"
#include "src/node/folder/log_watermark.h"
#include "src/node/offline_node.h"

static const char summary[] =
    "Rebuilds a cluster that has lost its majority for good. Stop every node first.\n"
    "\n"
    "  inspect  Show how far this node's log goes\n"
    "  lead     Make this node, the furthest along, a new cluster of one\n"
    "  follow   Make any other node ready to --join that one, with its chunks";

/* Takes the later of the log's term and the metadata's, since metadata that was copied from a peer
 * is ahead of the log. */
static bool read_last_term(struct cluster *cluster, uint64_t log_term, uint64_t *out,
                           struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    struct row row;
    if (!row_get(snapshot, TERM_KEY, &arena, &row, err) || !number_decode(row.value, out, err))
        return false;
    *out = MAX(*out, log_term);
    return true;
}

static bool inspect(struct data_folder *folder, const struct drive_paths *given, json_t **report,
                    struct error *err) {
    AUTO_OFFLINE_NODE node = {.given = given};
    if (!offline_node_open(&node, folder, ORIGIN_RESUME, err))
        return false;
    struct cluster *cluster = node.storage.objects.cluster;
    struct consensus_status status;
    cluster_read_status(cluster, &status);
    struct progress progress = cluster_progress(cluster);
    uint64_t term;
    if (!read_last_term(cluster, status.last_term, &term, err))
        return false;
    *report = json_pack("{so so ss sI sI ss}", "node_id", json_id(folder->node_id), "cluster_id",
                        json_id(folder->cluster_id), "state", folder_state_names[folder->state],
                        "last_term", (json_int_t)term, "last_index",
                        (json_int_t)MAX(status.last_index, progress.index), "last_applied_write",
                        date_iso(hlc_to_ms(progress.commit_ts)).text);
    return true;
}

static json_t *list_others(struct cluster *cluster) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    json_t *others = json_array();
    for (const struct member *member = roster->members; member < roster->members + roster->count;
         member++)
        if (member->id != cluster_node_id(cluster))
            json_array_append_new(others, json_pack("{so ss}", "id", json_id(member->id), "address",
                                                    member->address));
    return others;
}

static bool become_sole_member(struct data_folder *folder, const struct drive_paths *given,
                               json_t *report, struct error *err) {
    AUTO_OFFLINE_NODE node = {.given = given};
    if (!offline_node_open(&node, folder, ORIGIN_RECOVER, err))
        return false;
    struct cluster *cluster = node.storage.objects.cluster;
    cluster_start(cluster);
    uint64_t index;
    if (!cluster_catch_up(cluster, &index, err))
        return false;
    json_object_set_new(report, "left_out", list_others(cluster));
    struct join_request join = {.weight = 1, .keeps_old_weight = true, .drops_other_members = true};
    return membership_enter(cluster, join, err) &&
           damage_report_add(&node.storage.objects, report, err);
}

static bool lead(struct data_folder *folder, const struct drive_paths *given, json_t **report,
                 struct error *err) {
    /* Inspecting comes first, so that a folder that cannot be opened is left as it is. */
    if (!inspect(folder, given, report, err))
        return false;
    folder->cluster_id = random_id();
    json_object_set_new(*report, "cluster_id", json_id(folder->cluster_id));
    json_object_del(*report, "state");
    return data_folder_set_state(folder, FOLDER_RECOVERING, err) &&
           become_sole_member(folder, given, *report, err) &&
           data_folder_set_state(folder, FOLDER_READY, err);
}

static bool follow(struct data_folder *folder, const struct drive_paths *given, json_t **report,
                   struct error *err) {
    /* The cluster that removed this node is still whole, so the node may join it again. */
    if (folder->state == FOLDER_REMOVED)
        folder->cluster_id = 0;
    g_autofree char *path = NULL;
    /* Opening the drives puts them on the folder's list, by which the new id keeps them. */
    AUTO_OFFLINE_NODE node = {.given = given};
    if (!offline_node_open_drives(&node, folder, err))
        return false;
    /* Reading the log watermark first checks that the packs are this node's. Another node's packs
     * must not lose the watermark, which keeps them from collection. */
    if (!log_watermark_read(folder, &(uint64_t){0}, err) ||
        !data_folder_set_state(folder, FOLDER_RECOVERING, err) ||
        !data_folder_set_aside(folder, &path, err) || !log_watermark_remove(folder, err))
        return false;
    folder->node_id = random_id();
    folder->era++;
    *report =
        json_pack("{so so}", "node_id", json_id(folder->node_id), "old_metadata", json_path(path));
    return data_folder_set_state(folder, FOLDER_REJOINING, err);
}

static const struct step {
    const char *name;
    bool (*run)(struct data_folder *folder, const struct drive_paths *given, json_t **report,
                struct error *err);
    const char *advice;
} steps[] = {
    {"inspect", inspect,
     "The node with the highest last term should lead, and of those, the highest last index."},
    {"lead", lead,
     "Writes that reached only the other nodes are lost. The damaged objects lack chunks on this\n"
     "node: start it, let the others follow and join, and 'talus admin damage' names those still "
     "lost."},
    {"follow", follow, "Start this node with --join and the address of the one that leads."},
};

static bool find_step(char **words, const struct step **out, struct error *err) {
    for (*out = steps; *out < steps + G_N_ELEMENTS(steps); (*out)++)
        if (g_strv_length(words) == 1 && g_str_equal(words[0], (*out)->name))
            return true;
    return error_set(err, ERR_INVALID_ARGUMENT, "recover takes one of: inspect, lead, follow");
}

int command_recover(char **argv) {
    AUTO_OPTIONS options = {0};
    const struct step *step;
    const char *path;
    struct drive_settings drives;
    struct error err;
    if (!options_load(&options, FOR_RECOVER, argv, summary, &err) ||
        !find_step(options.words, &step, &err) ||
        !option_folder(&options, OPTION_DATA, &path, &err) ||
        !drive_options_read(&options, path, &drives, &err))
        return command_fail(&err, options.json, EXIT_USAGE);
    umask(S_IRWXG | S_IRWXO);
    AUTO(data_folder_close) struct data_folder folder = {0};
    json_auto_t *report = NULL;
    if (!data_folder_open(path, USE_RECOVER, &folder, &err) ||
        !step->run(&folder, &drives.given, &report, &err))
        return command_fail(&err, options.json, EXIT_FAILURE);
    print_report(report, options.json);
    if (!options.json)
        printf("\n%s\n", step->advice);
    return EXIT_SUCCESS;
}
