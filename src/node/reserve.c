#include "src/node/reserve.h"

#include <sys/stat.h>

#include "src/node/folder/ballast.h"

/* One file system of the data folder. An array of volumes is indexed by folder part, and the first
 * part on each file system stands for all the parts on it. */
struct volume {
    /* NULL for a later part on a file system, and for a part that does not exist yet. */
    const char *path;
    dev_t device;
    uint64_t reserve_bytes;
};

static struct volume *find_volume(struct volume volumes[FOLDER_PARTS], dev_t device) {
    for (enum folder_part part = 0; part < FOLDER_PARTS; part++)
        if (volumes[part].path && volumes[part].device == device)
            return &volumes[part];
    return NULL;
}

static bool choose_reserve(const char *path, bool takes_uploads, uint64_t configured_bytes,
                           uint64_t *out, struct error *err) {
    struct disk_space space;
    if (!disk_measure(path, &space, err))
        return false;
    uint64_t automatic_bytes = drive_automatic_reserve(space.total_bytes);
    bool is_given = takes_uploads && configured_bytes != RESERVE_AUTO;
    *out = is_given ? configured_bytes : MIN(configured_bytes, automatic_bytes);
    return true;
}

static bool list_volumes(const char *folder, uint64_t configured_bytes, bool has_drives,
                         const uint64_t growth_bytes[FOLDER_PARTS], struct arena *arena,
                         struct volume out[FOLDER_PARTS], struct error *err) {
    for (enum folder_part part = 0; part < FOLDER_PARTS; part++) {
        g_autofree char *path = folder_part_path(folder, part);
        struct stat status;
        if (stat(path, &status) != 0)
            continue;
        struct volume *volume = find_volume(out, status.st_dev);
        if (!volume) {
            volume = &out[part];
            *volume = (struct volume){arena_printf(arena, "%s", path), status.st_dev, 0};
            if (!choose_reserve(path, part == FOLDER_PART_PACKS && !has_drives, configured_bytes,
                                &volume->reserve_bytes, err))
                return false;
        }
        volume->reserve_bytes += growth_bytes[part];
    }
    return true;
}

/* On the data folder's own file system the ballast lies in that folder. On any other it lies in the
 * volume's part. */
static bool adjust_ballasts(const char *folder, struct volume volumes[FOLDER_PARTS],
                            bool may_create, struct error *err) {
    struct stat status;
    if (stat(folder, &status) != 0)
        return error_errno(err, "measure %s", folder);
    const struct volume *own = find_volume(volumes, status.st_dev);
    bool succeeded = ballast_adjust(folder, own ? own->reserve_bytes : 0, own && may_create, err);
    for (const struct volume *volume = volumes; volume < volumes + FOLDER_PARTS; volume++)
        if (volume->path && volume != own)
            succeeded &= ballast_adjust(volume->path, volume->reserve_bytes, may_create, err);
    return succeeded;
}

bool reserve_make_room(const char *folder, uint64_t configured_bytes, struct error *err) {
    AUTO_ARENA arena = {0};
    struct volume volumes[FOLDER_PARTS] = {0};
    return list_volumes(folder, configured_bytes, false, (uint64_t[FOLDER_PARTS]){0}, &arena,
                        volumes, err) &&
           adjust_ballasts(folder, volumes, false, err);
}

bool reserve_update(struct storage *storage, uint64_t configured_bytes, struct error *err) {
    struct disk_reserve *reserve = &storage->reserve;
    const struct drive_set *drives = storage->replicas.drives;
    reserve->has_drives = !drive_is_in_service(drive_set_built_in(drives));
    reserve->drives_are_full = drive_set_select(drives, drive_is_in_service) &&
                               !drive_set_select(drives, drive_takes_data);
    /* Deleting makes LevelDB grow before it shrinks, so the reserve grows with the stores. */
    uint64_t growth_bytes[FOLDER_PARTS] = {
        [FOLDER_PART_META] = store_room_bytes(cluster_store(storage->objects.cluster)),
        [FOLDER_PART_INDEX] = chunk_store_room_bytes(storage->replicas.chunk_store),
    };
    AUTO_ARENA arena = {0};
    struct volume volumes[FOLDER_PARTS] = {0};
    if (!list_volumes(reserve->folder, configured_bytes, reserve->has_drives, growth_bytes, &arena,
                      volumes, err))
        return false;
    reserve->reserve_bytes = volumes[FOLDER_PART_PACKS].reserve_bytes;
    for (enum folder_part part = FOLDER_PART_PACKS + 1; part < FOLDER_PARTS; part++)
        reserve->other_reserve_bytes[part] = volumes[part].reserve_bytes;
    return adjust_ballasts(reserve->folder, volumes, true, err);
}
