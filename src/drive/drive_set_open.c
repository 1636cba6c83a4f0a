/* This file matches the folders that a node is given to the drives that it knows, at a start. */
#include <inttypes.h>

#include "src/base/log.h"
#include "src/base/random.h"
#include "src/drive/drive_folder.h"
#include "src/drive/drive_probe.h"
#include "src/drive/drive_set_internal.h"

void drive_set_create_drives(struct drive_set *set) {
    drive_mask created = 0;
    for (size_t i = 0; i < set->list.count; i++) {
        const struct listed_drive *listed = &set->list.drives[i];
        if (listed->role == DRIVE_REMOVED || set->slots[listed->slot])
            continue;
        struct drive *drive = drive_new(listed->id, listed->slot, listed->path);
        drive->configured_reserve_bytes = set->reserve_bytes;
        set->slots[listed->slot] = drive;
        created |= DRIVE_BIT(drive);
    }
    drive_probe_some(set, created);
}

static size_t find_free_slot(const struct drive_set *set, const struct drive_list *list) {
    drive_mask taken = 1;
    for (size_t i = 0; i < list->count; i++)
        taken |= list->drives[i].role == DRIVE_REMOVED ? 0 : DRIVE_BIT(&list->drives[i]);
    size_t slot = 0;
    while (slot < DRIVE_SLOTS && (set->slots[slot] || taken >> slot & 1))
        slot++;
    return slot;
}

bool drive_set_enlist(struct drive_set *set, struct drive_list *list, const char *path, uint64_t id,
                      struct error *err) {
    struct listed_drive drive = {id ? id : random_id(), find_free_slot(set, list), DRIVE_ACTIVE,
                                 g_intern_string(path)};
    if (drive.slot == DRIVE_SLOTS)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "a node has at most %d drives, with those removed since its start",
                         DRIVE_SLOTS - 1);
    /* The set's id must be durable before a drive bears it. */
    if (!list->set_id) {
        list->set_id = random_id();
        if (!drive_set_save(set, list, err))
            return false;
    }
    if (!id && !drive_folder_create(path, (struct drive_identity){drive.id, list->set_id}, err))
        return false;
    struct listed_drive *removed = drive_list_find(list, drive.id);
    if (removed)
        *removed = drive;
    else
        drive_list_append(list, drive);
    log_info("%s is drive " DRIVE_ID_FORMAT, path, drive.id);
    return true;
}

/* Without a list in the data folder, only one that this node has written shows the drives to be its
 * own. */
static bool find_list(struct drive_search *search, const struct drive_set_settings *settings,
                      struct error *err) {
    struct drive_list *list = &search->list;
    bool is_readable = drive_search_run(search, settings->folder, &settings->given, err);
    bool is_own = list->lineage == settings->lineage && list->node_id == settings->node_id;
    if (!search->is_listed && !is_own)
        *list = (struct drive_list){0};
    return is_readable || list->set_id ||
           error_wrap(err, "name the node's drives with --drive, since they have copies");
}

/* A drive that has lost its path to another gets the other's, which keeps both paths known. */
static bool follow_identities(struct drive_search *search, struct error *err) {
    const struct drive_folder *folders = search->folders;
    for (size_t i = 0; i < search->count; i++) {
        struct listed_drive *found = drive_list_find(&search->list, folders[i].identity.id);
        if (!found || found->role == DRIVE_REMOVED)
            continue;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (folders[earlier].identity.id == found->id)
                return error_set(err, ERR_INVALID_ARGUMENT,
                                 "%s and %s are the same drive, or one is a copy of the other",
                                 folders[earlier].path, folders[i].path);
        if (g_str_equal(found->path, folders[i].path))
            continue;
        log_info("the drive that was at %s is now at %s", found->path, folders[i].path);
        struct listed_drive *displaced = drive_list_find_path(&search->list, folders[i].path);
        if (displaced)
            displaced->path = found->path;
        found->path = g_intern_string(folders[i].path);
    }
    return true;
}

static bool take_given(struct drive_set *set, struct drive_list *list,
                       const struct drive_folder *folder, bool has_known_drives,
                       struct error *err) {
    const struct listed_drive *by_path = drive_list_find_path(list, folder->path);
    if (by_path && by_path->role != DRIVE_REMOVED)
        return true;
    if (by_path || drive_list_find(list, folder->identity.id)) {
        log_warning("%s is not used, since its drive was removed: take it out of --drive, or run "
                    "'talus admin drive add'",
                    folder->path);
        return true;
    }
    /* It may be a known drive that has moved and is failing. */
    if (!folder->is_readable && has_known_drives && folder->problem.code != ERR_INVALID_ARGUMENT) {
        log_error("%s is not used: %s", folder->path, folder->problem.cause);
        return true;
    }
    *err = folder->problem;
    if (!folder->is_readable)
        return false;
    if (folder->identity.id && folder->identity.set_id != list->set_id)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "it is a drive of another node. If that has lost its data folder, start "
                         "with an empty --data. If its data can go, empty the drive");
    return set->is_read_only || drive_set_enlist(set, list, folder->path, folder->identity.id, err);
}

static void warn_of_neighbours(const struct drive_set *set) {
    FOR_EACH_DRIVE(drive, set) {
        const struct drive *neighbour = drive_set_find_neighbour(set, drive);
        if (neighbour && neighbour->slot < drive->slot)
            log_warning("the drives %s and %s lie on one file system, and would fail together",
                        neighbour->path, drive->path);
    }
}

/* A second process would keep the drives locked. That is no fault of a drive's. */
static bool require_locks(const struct drive_set *set, struct error *err) {
    FOR_EACH_DRIVE(drive, set) {
        if (g_str_equal(drive_trouble(drive).cause, DRIVE_IS_LOCKED))
            return error_set(err, ERR_INTERNAL, "cannot use the drive %s: " DRIVE_IS_LOCKED,
                             drive->path);
    }
    return true;
}

bool drive_set_open(struct drive_set *set, const struct drive_set_settings *settings,
                    struct error *err) {
    g_autofree struct drive_search *search = g_new0(struct drive_search, 1);
    set->folder = g_intern_string(settings->folder);
    set->is_read_only = settings->read_only;
    set->reserve_bytes = settings->reserve_bytes;
    if (!find_list(search, settings, err) || !follow_identities(search, err))
        return false;
    search->list.node_id = settings->node_id;
    search->list.lineage = settings->lineage;
    set->list = search->list;
    drive_set_create_drives(set);
    if (!require_locks(set, err))
        return false;
    bool has_known_drives = search->list.count > 0;
    for (size_t i = 0; i < settings->given.count; i++)
        if (!take_given(set, &search->list, &search->folders[i], has_known_drives, err))
            return error_wrap(err, "cannot use the drive %s", search->folders[i].path);
    if (search->list.set_id && !drive_set_commit(set, &search->list, err))
        return false;
    warn_of_neighbours(set);
    return true;
}
