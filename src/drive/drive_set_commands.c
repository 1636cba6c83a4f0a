/* This file carries out the operator's commands on a running node's drives. */
#include "src/drive/drive_folder.h"
#include "src/drive/drive_set_internal.h"

static bool explain(struct error *err, const char *path) {
    struct error cause = *err;
    return error_explain(err, ERR_INVALID_ARGUMENT, "Cannot use %s: %s.", path, cause.cause);
}

static bool inspect(const struct drive_set *set, struct drive_folder *folder, struct error *err) {
    if (set->is_read_only)
        return error_code(err, ERR_READ_ONLY);
    drive_folders_inspect(folder, 1);
    *err = folder->problem;
    if (!folder->is_readable)
        return explain(err, folder->path);
    return !folder->identity.id || folder->identity.set_id == set->list.set_id ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "%s is a drive of another node. Empty it to use it here.", folder->path);
}

static bool refuse_unknown(const char *path, struct error *err) {
    return error_explain(err, ERR_INVALID_ARGUMENT, "This node has no drive at %s.", path);
}

bool drive_set_add(struct drive_set *set, const char *path, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    struct drive_folder folder = {.path = path};
    struct drive_list list = set->list;
    if (!inspect(set, &folder, err))
        return false;
    struct listed_drive *known = drive_list_find(&list, folder.identity.id);
    struct drive *occupant = drive_set_find_path(set, path);
    if (occupant && occupant->id != folder.identity.id)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "%s is the path of a drive that is missing. Use 'drive replace'.",
                             path);
    if (!known || known->role == DRIVE_REMOVED)
        return (drive_set_enlist(set, &list, path, folder.identity.id, err) ||
                explain(err, path)) &&
               drive_set_commit(set, &list, err);
    if (!occupant && set->slots[known->slot]->health != HEALTH_MISSING)
        return error_explain(err, ERR_INVALID_ARGUMENT, "%s is the drive at %s, or a copy of it.",
                             path, known->path);
    known->role = DRIVE_ACTIVE;
    known->path = g_intern_string(path);
    drive_set_path(set->slots[known->slot], path);
    return drive_set_commit(set, &list, err);
}

bool drive_set_replace(struct drive_set *set, const char *path, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    struct drive *old = drive_set_find_path(set, path);
    struct drive_folder folder = {.path = path};
    struct drive_list list = set->list;
    if (!old)
        return refuse_unknown(path, err);
    if (!inspect(set, &folder, err))
        return false;
    /* A drive that the list lacks is left by a replacement that was cut short. */
    if (drive_list_find(&list, folder.identity.id))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "%s still holds a drive. Mount the new disk there first.", path);
    drive_list_find(&list, old->id)->role = DRIVE_REMOVED;
    return (drive_set_enlist(set, &list, path, folder.identity.id, err) || explain(err, path)) &&
           drive_set_commit(set, &list, err);
}

bool drive_set_drain(struct drive_set *set, const char *path, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    struct drive *drive = drive_set_find_path(set, path);
    struct drive_list list = set->list;
    if (set->is_read_only)
        return error_code(err, ERR_READ_ONLY);
    if (!drive)
        return refuse_unknown(path, err);
    if (!(drive_set_select(set, drive_is_in_service) & ~DRIVE_BIT(drive)))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "This node has no other drive in service. Add one first.");
    drive_list_find(&list, drive->id)->role = DRIVE_DRAINING;
    return drive_set_commit(set, &list, err);
}
