#include "src/node/offline_node.h"

#include "src/base/clock.h"
#include "src/base/io/file_tree.h"
#include "src/node/copies/folder_drives.h"
#include "src/node/copies/revival.h"
#include "src/node/folder/log_watermark.h"
#include "src/node/folder/readonly_mirror.h"
#include "src/pack/verify.h"

static void close_stores(struct offline_node *node) {
    storage_close(&node->storage);
    g_clear_pointer(&node->peers, peers_free);
}

void offline_node_close(struct offline_node *node) {
    close_stores(node);
    g_clear_pointer(&node->drives, drive_set_free);
}

static const struct drive_paths *given_drives(const struct offline_node *node) {
    static const struct drive_paths none;
    return node->given ? node->given : &none;
}

bool offline_node_open_folder(const char *path, const struct drive_paths *given,
                              struct data_folder *out, struct error *err) {
    *out = (struct data_folder){.path = path, .lock_fd = -1};
    return (given->count && data_folder_is_new(path)) || data_folder_open(path, USE_READ, out, err);
}

/* The built-in drive lies in `stores`, which is the folder or its mirror. */
static bool open_drives(struct offline_node *node, const struct data_folder *folder,
                        const char *stores, bool read_only, struct error *err) {
    g_autofree char *packs = folder_part_path(stores, FOLDER_PART_PACKS);
    node->drives = drive_set_new(packs, folder->node_id);
    struct drive_set_settings settings = {
        .folder = folder->path,
        .given = *given_drives(node),
        .node_id = folder->node_id,
        .lineage = folder->lineage,
        .reserve_bytes = RESERVE_AUTO,
        .read_only = read_only,
    };
    if (!drive_set_open(node->drives, &settings, err))
        return false;
    if (folder->format >= FORMAT_2)
        drive_set_enable(node->drives);
    return true;
}

bool offline_node_open_drives(struct offline_node *node, const struct data_folder *folder,
                              struct error *err) {
    return folder_drives_require_current(folder, given_drives(node), true, err) &&
           open_drives(node, folder, folder->path, false, err);
}

static bool open_stores(struct offline_node *node, uint64_t node_id,
                        struct cluster_settings cluster, struct error *err) {
    node->peers = peers_new(&(struct hello){.node_id = node_id}, NULL);
    cluster.peers = node->peers;
    cluster.wall_ms = clock_wall_ms;
    return storage_open(&node->storage,
                        &(struct storage_settings){.cluster = cluster, .drives = node->drives},
                        err);
}

bool offline_node_open(struct offline_node *node, struct data_folder *folder,
                       enum consensus_origin origin, struct error *err) {
    struct cluster_settings cluster = {
        .folder = folder->path, .origin = origin, .format = data_folder_format(folder)};
    return data_folder_require_stores(folder, origin != ORIGIN_RESTORE, err) &&
           log_watermark_read(folder, &cluster.watermark_index, err) &&
           offline_node_open_drives(node, folder, err) &&
           open_stores(node, folder->node_id, cluster, err);
}

static bool open_mirrored_stores(struct offline_node *node, uint64_t node_id,
                                 struct readonly_mirror_use use, struct error *index_fault,
                                 struct error *err) {
    struct cluster_settings cluster = {.folder = MIRROR_PATH, .read_only = true};
    if (!g_file_test(MIRROR_PATH "/index/CURRENT", G_FILE_TEST_EXISTS))
        error_fill(index_fault, ERR_CORRUPT, false, "the index is missing");
    if (open_stores(node, node_id, cluster, err) &&
        (!use.needs_sound_index || verify_index(node->storage.replicas.chunk_store, err)))
        return true;
    if (!node->storage.replicas.cluster || index_fault->cause[0])
        return false;
    *index_fault = *err;
    close_stores(node);
    return file_tree_delete(MIRROR_PATH "/index", err) && open_stores(node, node_id, cluster, err);
}

/* Even a stale copy is used, since what it knows of can still be rescued. */
static bool revive_in_mirror(const struct offline_node *node, const char *path,
                             struct data_folder *out, struct mirror_faults *faults,
                             struct error *err) {
    g_autoptr(copy_survey_t) survey = NULL;
    if (!copy_survey_open(path, 0, given_drives(node), &survey, err))
        return false;
    const struct found_copy *copy = revival_choose(survey);
    if (!copy)
        return error_set(
            err, ERR_CORRUPT,
            "the data folder %s is empty, and no drive has a sound copy of its metadata", path);
    error_fill(&faults->folder, ERR_CORRUPT, false,
               "the data folder is empty, so the copy of its metadata on drive %s is read",
               copy->drive->path);
    if (!revival_require_current(survey, copy, err))
        faults->log = *err;
    return revival_run(out, survey, copy, err);
}

static bool check_copies(const struct offline_node *node, const struct data_folder *folder,
                         struct readonly_mirror_use use, struct error *err) {
    g_autoptr(copy_survey_t) survey = NULL;
    if (!copy_survey_open(folder->path, folder->node_id, given_drives(node), &survey, err))
        return false;
    for (size_t i = 0; i < survey->copy_count; i++)
        if (!copy_survey_verify(&survey->copies[i], err))
            use.report_copy(err->cause, use.context);
    return true;
}

bool offline_node_open_mirror(struct offline_node *node, const struct data_folder *folder,
                              struct readonly_mirror_use use, struct mirror_faults *faults,
                              struct error *err) {
    *faults = (struct mirror_faults){0};
    struct data_folder revived = {.path = MIRROR_PATH, .lock_fd = -1};
    bool is_lost = folder->node_id == 0;
    uint64_t watermark_index = 0;
    if ((!is_lost && !log_watermark_read(folder, &watermark_index, err)) ||
        !readonly_mirror_enter(is_lost ? NULL : folder->path, err) ||
        (is_lost && !revive_in_mirror(node, folder->path, &revived, faults, err)))
        return false;
    if (!is_lost && !folder_drives_require_current(folder, given_drives(node), false, err))
        faults->log = *err;
    folder = is_lost ? &revived : folder;
    if ((use.report_copy && !check_copies(node, folder, use, err)) ||
        !open_drives(node, folder, MIRROR_PATH, true, err) ||
        !open_mirrored_stores(node, folder->node_id, use, &faults->index, err))
        return false;
    if (is_lost)
        faults->index = (struct error){0};
    if ((use.applies_log && !cluster_replay_offline(node->storage.objects.cluster, MIRROR_PATH,
                                                    watermark_index, err)) ||
        !readonly_mirror_require_whole(err))
        faults->log = *err;
    return true;
}
