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

static void add_folder(struct drive_search *search, const char *path) {
    for (size_t i = 0; i < search->count; i++)
        if (g_str_equal(search->folders[i].path, path))
            return;
    if (search->count < G_N_ELEMENTS(search->folders))
        search->folders[search->count++].path = path;
}

static void take_newest_list(struct drive_search *search) {
    for (size_t i = 0; i < search->count; i++) {
        const struct drive_list *list = &search->folders[i].list;
        bool is_of_set = !search->list.set_id || list->set_id == search->list.set_id;
        if (is_of_set && list->version > search->list.version)
            search->list = *list;
    }
}

static void add_listed(struct drive_search *search) {
    for (size_t i = 0; i < search->list.count; i++)
        if (search->list.drives[i].role != DRIVE_REMOVED)
            add_folder(search, search->list.drives[i].path);
}

bool drive_search_run(struct drive_search *search, const char *data_folder,
                      const struct drive_paths *given, struct error *err) {
    bool is_readable = drive_list_read(data_folder, &search->list, err);
    search->is_listed = search->list.set_id != 0;
    for (size_t i = 0; i < given->count; i++)
        add_folder(search, given->paths[i]);
    add_listed(search);
    /* A newer list may name more drives, and those may have a newer list still. */
    for (size_t inspected = 0; inspected < search->count;) {
        drive_folders_inspect(search->folders + inspected, search->count - inspected);
        inspected = search->count;
        take_newest_list(search);
        add_listed(search);
    }
    return is_readable;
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
