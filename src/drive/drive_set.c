#include "src/drive/drive_set.h"

#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/thread/worker.h"
#include "src/drive/drive_set_internal.h"

struct drive *drive_set_next(const struct drive_set *set, size_t slot) {
    for (; slot < DRIVE_SLOTS; slot++)
        if (set->slots[slot] && set->slots[slot]->role != DRIVE_REMOVED)
            return set->slots[slot];
    return NULL;
}

struct drive_set *drive_set_new(const char *packs, uint64_t node_id) {
    struct drive_set *set = g_new0(struct drive_set, 1);
    g_autofree char *folder = g_path_get_dirname(packs);
    struct drive *built_in = drive_new(node_id, 0, folder);
    built_in->packs = g_intern_string(packs);
    built_in->is_built_in = true;
    built_in->role = DRIVE_ACTIVE;
    set->slots[0] = built_in;
    set->folder = built_in->path;
    return set;
}

void drive_set_free(struct drive_set *set) {
    if (!set)
        return;
    worker_stop(set->prober);
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++) {
        if (!set->slots[slot])
            continue;
        /* A call may keep the drive for a moment longer, and the next set needs the lock. */
        file_close_at(&set->slots[slot]->lock_fd);
        drive_unref(set->slots[slot]);
    }
    g_free(set);
}

/* The built-in drive stops taking data last, so that a write always finds an active drive. */
static void apply_roles(struct drive_set *set, bool is_enabled) {
    for (size_t slot = 1; slot < DRIVE_SLOTS; slot++) {
        struct drive *drive = set->slots[slot];
        const struct listed_drive *listed = drive ? drive_list_find(&set->list, drive->id) : NULL;
        enum drive_role role = listed && listed->slot == slot ? listed->role : DRIVE_REMOVED;
        if (drive)
            drive_set_role(drive, is_enabled || role == DRIVE_REMOVED ? role : DRIVE_WAITING);
    }
    bool is_replaced = is_enabled && drive_set_has_drives(set);
    drive_set_role(drive_set_built_in(set), is_replaced ? DRIVE_DRAINING : DRIVE_ACTIVE);
}

void drive_set_enable(struct drive_set *set) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    apply_roles(set, true);
    set->is_enabled = true;
}

bool drive_set_is_enabled(const struct drive_set *set) {
    return set->is_enabled;
}

struct drive *drive_set_find(const struct drive_set *set, uint64_t id) {
    FOR_EACH_DRIVE(drive, set) {
        if (drive->id == id)
            return drive;
    }
    return NULL;
}

struct drive *drive_set_find_path(const struct drive_set *set, const char *path) {
    FOR_EACH_DRIVE(drive, set) {
        if (!drive->is_built_in && g_str_equal(drive->path, path))
            return drive;
    }
    return NULL;
}

bool drive_set_has_drives(const struct drive_set *set) {
    return drive_set_next(set, 1) != NULL;
}

drive_mask drive_set_select(const struct drive_set *set, bool (*is_chosen)(const struct drive *)) {
    drive_mask chosen = 0;
    FOR_EACH_DRIVE(drive, set) {
        chosen |= is_chosen(drive) ? DRIVE_BIT(drive) : 0;
    }
    return chosen;
}

uint64_t drive_set_changes(const struct drive_set *set) {
    uint64_t changes = 0;
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++)
        changes += set->slots[slot] ? 1 + set->slots[slot]->changes : 0;
    return changes;
}

struct drive *drive_set_find_neighbour(const struct drive_set *set, const struct drive *drive) {
    FOR_EACH_DRIVE(other, set) {
        if (other != drive && drive->device && other->device == drive->device &&
            other->role <= DRIVE_ACTIVE)
            return other;
    }
    return NULL;
}

static bool write_list(struct drive *drive, void *list, struct error *err) {
    return drive_list_write(drive->path, list, err);
}

/* A drive that fails here is out of service, and gets the list when it is back. */
static void spread_list_locked(struct drive_set *set) {
    static const struct drive_job job = {DRIVE_CHANGES, .run = write_list};
    struct drive_call *calls[DRIVE_SLOTS] = {0};
    struct drive_list *list = g_atomic_rc_box_dup(sizeof set->list, &set->list);
    FOR_EACH_DRIVE(drive, set) {
        if (!drive->is_built_in && set->saved_versions[drive->slot] != list->version)
            calls[drive->slot] = drive_call_begin(drive, &job, list);
    }
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++) {
        struct error ignored;
        if (calls[slot] && drive_call_end(calls[slot], &ignored))
            set->saved_versions[slot] = list->version;
    }
    g_atomic_rc_box_release(list);
}

void drive_set_spread_list(struct drive_set *set) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    if (!set->is_read_only)
        spread_list_locked(set);
}

bool drive_set_save(struct drive_set *set, struct drive_list *list, struct error *err) {
    list->version++;
    if (!set->is_read_only && !drive_list_write(set->folder, list, err))
        return false;
    set->list = *list;
    return true;
}

bool drive_set_commit(struct drive_set *set, struct drive_list *list, struct error *err) {
    if (!drive_set_save(set, list, err))
        return false;
    drive_set_create_drives(set);
    if (!set->is_read_only)
        spread_list_locked(set);
    apply_roles(set, set->is_enabled);
    return true;
}

void drive_set_swap_paths(struct drive_set *set, struct drive *first, struct drive *second) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    const char *path = first->path;
    log_info("the drive that was at %s is now at %s", second->path, path);
    drive_set_path(first, second->path);
    drive_set_path(second, path);
    struct drive_list list = set->list;
    for (size_t i = 0; i < list.count; i++)
        if (list.drives[i].id == first->id || list.drives[i].id == second->id)
            list.drives[i].path = (list.drives[i].id == first->id ? first : second)->path;
    struct error err;
    if (!drive_set_save(set, &list, &err))
        log_error("%s", err.cause);
}

bool drive_set_remove(struct drive_set *set, struct drive *drive, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    struct drive_list list = set->list;
    struct listed_drive *listed = drive_list_find(&list, drive->id);
    if (!listed || listed->role != DRIVE_DRAINING)
        return true;
    listed->role = DRIVE_REMOVED;
    if (!drive_set_commit(set, &list, err))
        return false;
    log_info("drive %s is drained and removed: take it out of --drive", drive->path);
    return true;
}
