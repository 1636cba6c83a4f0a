#include "src/drive/drive_folder.h"

#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/base/io/mount.h"

static bool inspect(struct drive *drive, void *data, struct error *err) {
    struct drive_folder *folder = data;
    struct error ignored;
    if (!drive_identity_read(drive->path, &folder->identity, err))
        return false;
    if (!drive_list_read(drive->path, &folder->list, &ignored) ||
        folder->list.set_id != folder->identity.set_id)
        folder->list = (struct drive_list){0};
    return true;
}

void drive_folders_inspect(struct drive_folder *folders, size_t count) {
    static const struct drive_job job = {DRIVE_PROBES, .run = inspect};
    g_autofree struct drive_call **calls = g_new(struct drive_call *, count);
    g_autofree struct drive_folder **found = g_new(struct drive_folder *, count);
    for (size_t i = 0; i < count; i++) {
        struct drive *drive = drive_new(0, 0, folders[i].path);
        found[i] = g_atomic_rc_box_new0(struct drive_folder);
        found[i]->path = folders[i].path;
        calls[i] = drive_call_begin(drive, &job, found[i]);
        drive_unref(drive);
    }
    for (size_t i = 0; i < count; i++) {
        folders[i] = (struct drive_folder){.path = folders[i].path};
        bool is_readable = drive_call_end(calls[i], &folders[i].problem);
        if (is_readable)
            folders[i] = *found[i];
        folders[i].is_readable = is_readable;
        g_atomic_rc_box_release(found[i]);
    }
}

const struct drive_list *drive_folders_find_list(const struct drive_folder *folders, size_t count,
                                                 uint64_t set_id) {
    const struct drive_list *newest = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct drive_list *list = &folders[i].list;
        set_id = set_id ? set_id : list->set_id;
        if (set_id && list->set_id == set_id && (!newest || list->version > newest->version))
            newest = list;
    }
    return newest;
}

static bool require_unused(const char *path, const char *packs, struct error *err) {
    AUTO_ARENA arena = {0};
    const char *unmounted = mount_find_missing(path, &arena);
    if (unmounted)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "/etc/fstab lists %s, but nothing is mounted there", unmounted);
    bool is_empty = true;
    if (g_file_test(packs, G_FILE_TEST_EXISTS) && !file_tree_is_empty(packs, &is_empty, err))
        return false;
    return is_empty || error_set(err, ERR_INVALID_ARGUMENT, "it holds packs/ but no identity file");
}

/* The identity comes last, so a folder that has one is complete. */
static bool create(struct drive *drive, void *identity, struct error *err) {
    return require_unused(drive->path, drive->packs, err) && folder_create(drive->packs, err) &&
           drive_identity_write(drive->path, *(struct drive_identity *)identity, err);
}

bool drive_folder_create(const char *path, struct drive_identity identity, struct error *err) {
    static const struct drive_job job = {DRIVE_PROBES, .run = create};
    struct drive *drive = drive_new(identity.id, 0, path);
    struct drive_identity *data = g_atomic_rc_box_dup(sizeof identity, &identity);
    bool succeeded = drive_run(drive, &job, data, err);
    g_atomic_rc_box_release(data);
    drive_unref(drive);
    return succeeded;
}
