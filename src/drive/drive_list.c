#include "src/drive/drive_list.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "src/base/io/file.h"

#define IDENTITY_GROUP "talus-drive"
#define LIST_GROUP "talus-drives"

enum {
    IDENTITY_BYTES_MAX = 4 * KIB,
    LIST_BYTES_MAX = MIB,
};

/* Leaves *out at NULL if the file does not exist. GLib's own reading would lose errno. */
static bool load(const char *folder, const char *name, size_t bytes_max, GKeyFile **out,
                 struct error *err) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || error_errno(err, "open %s", path);
    g_autofree char *text = g_malloc(bytes_max);
    size_t len;
    if (!file_read_at(fd, text, bytes_max, 0, &len, err))
        return error_wrap(err, "%s", path);
    *out = g_key_file_new();
    return g_key_file_load_from_data(*out, text, len, G_KEY_FILE_NONE, NULL) ||
           error_set(err, ERR_CORRUPT, "%s is damaged", path);
}

static bool read_id(GKeyFile *file, const char *group, const char *key, uint64_t *out) {
    g_autofree char *text = g_key_file_get_value(file, group, key, NULL);
    return slice_to_number(slice_of(text), 16, out);
}

static void set_id(GKeyFile *file, const char *group, const char *key, uint64_t id) {
    g_autofree char *text = g_strdup_printf(DRIVE_ID_FORMAT, id);
    g_key_file_set_value(file, group, key, text);
}

static bool save(const char *folder, const char *name, GKeyFile *file, struct error *err) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    return file_replace(path, slice_of(text), err);
}

bool drive_identity_read(const char *path, struct drive_identity *out, struct error *err) {
    g_autoptr(GKeyFile) file = NULL;
    *out = (struct drive_identity){0};
    if (!load(path, "identity", IDENTITY_BYTES_MAX, &file, err))
        return false;
    if (file && g_key_file_has_group(file, "talus"))
        return error_set(err, ERR_INVALID_ARGUMENT, "%s is a node's data folder", path);
    return !file ||
           (read_id(file, IDENTITY_GROUP, "drive-id", &out->id) &&
            read_id(file, IDENTITY_GROUP, "set-id", &out->set_id)) ||
           error_set(err, ERR_CORRUPT, "%s/identity is damaged", path);
}

bool drive_identity_write(const char *path, struct drive_identity identity, struct error *err) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    set_id(file, IDENTITY_GROUP, "drive-id", identity.id);
    set_id(file, IDENTITY_GROUP, "set-id", identity.set_id);
    return save(path, "identity", file, err);
}

static bool read_drive(GKeyFile *file, const char *group, struct listed_drive *out) {
    g_autofree char *path = g_key_file_get_string(file, group, "path", NULL);
    g_autofree char *role = g_key_file_get_value(file, group, "state", NULL);
    out->path = g_intern_string(path);
    out->slot = g_key_file_get_uint64(file, group, "slot", NULL);
    for (out->role = DRIVE_ACTIVE; out->role < DRIVE_ROLES; out->role++)
        if (slice_is(slice_of(role), drive_role_names[out->role]))
            return path && out->slot && out->slot < DRIVE_SLOTS &&
                   slice_to_number(slice_of(group), 16, &out->id);
    return false;
}

static bool read_list(GKeyFile *file, struct drive_list *out) {
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    uint64_t slots = 0;
    for (char **group = groups; *group; group++) {
        struct listed_drive *drive = &out->drives[out->count];
        if (g_str_equal(*group, LIST_GROUP))
            continue;
        if (out->count++ == LISTED_DRIVES_MAX || !read_drive(file, *group, drive))
            return false;
        uint64_t bit = (uint64_t)(drive->role != DRIVE_REMOVED) << drive->slot;
        if (slots & bit)
            return false;
        slots |= bit;
    }
    out->version = g_key_file_get_uint64(file, LIST_GROUP, "version", NULL);
    return g_key_file_get_uint64(file, LIST_GROUP, "count", NULL) == out->count &&
           read_id(file, LIST_GROUP, "set-id", &out->set_id) &&
           read_id(file, LIST_GROUP, "node-id", &out->node_id) &&
           read_id(file, LIST_GROUP, "lineage", &out->lineage);
}

bool drive_list_read(const char *folder, struct drive_list *out, struct error *err) {
    g_autoptr(GKeyFile) file = NULL;
    *out = (struct drive_list){0};
    if (!load(folder, "drives", LIST_BYTES_MAX, &file, err))
        return false;
    if (!file || read_list(file, out))
        return true;
    *out = (struct drive_list){0};
    return error_set(err, ERR_CORRUPT, "%s/drives is damaged", folder);
}

bool drive_list_write(const char *folder, const struct drive_list *list, struct error *err) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    set_id(file, LIST_GROUP, "set-id", list->set_id);
    set_id(file, LIST_GROUP, "node-id", list->node_id);
    set_id(file, LIST_GROUP, "lineage", list->lineage);
    g_key_file_set_uint64(file, LIST_GROUP, "version", list->version);
    g_key_file_set_uint64(file, LIST_GROUP, "count", list->count);
    for (const struct listed_drive *drive = list->drives; drive < list->drives + list->count;
         drive++) {
        g_autofree char *group = g_strdup_printf(DRIVE_ID_FORMAT, drive->id);
        g_key_file_set_string(file, group, "path", drive->path);
        g_key_file_set_uint64(file, group, "slot", drive->slot);
        g_key_file_set_value(file, group, "state", drive_role_names[drive->role]);
    }
    return save(folder, "drives", file, err);
}

struct listed_drive *drive_list_find(const struct drive_list *list, uint64_t id) {
    for (size_t i = 0; i < list->count; i++)
        if (list->drives[i].id == id)
            return (struct listed_drive *)&list->drives[i];
    return NULL;
}

struct listed_drive *drive_list_find_path(const struct drive_list *list, const char *path) {
    const struct listed_drive *found = NULL;
    for (size_t i = 0; i < list->count; i++)
        if (g_str_equal(list->drives[i].path, path) && (!found || found->role == DRIVE_REMOVED))
            found = &list->drives[i];
    return (struct listed_drive *)found;
}

void drive_list_append(struct drive_list *list, struct listed_drive drive) {
    for (size_t i = 0; list->count == LISTED_DRIVES_MAX; i++)
        if (list->drives[i].role == DRIVE_REMOVED)
            memmove(&list->drives[i], &list->drives[i + 1], (--list->count - i) * sizeof drive);
    list->drives[list->count++] = drive;
}
