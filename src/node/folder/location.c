#include "src/node/folder/location.h"

#include <sys/stat.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/base/io/mount.h"
#include "src/base/log.h"
#include "src/node/folder/log_watermark.h"
#include "src/peer/protocol.h"

#define GROUP "store"

enum {
    NOTE_FOLDERS = 2,
    NAME_DIGITS = 16,
};

struct note {
    const char *path; /* NULL if no note was found. */
    struct place place;
    uint64_t node_id;
    uint64_t log_index;
};

/* Lists the folders that may hold the note. The second is for a user whose home is read-only, or is
 * on the very disk that may be missing. */
static size_t list_note_folders(struct arena *arena, const char *out[NOTE_FOLDERS]) {
    const char *chosen = g_getenv("XDG_STATE_HOME");
    if (chosen && g_path_is_absolute(chosen)) {
        out[0] = arena_printf(arena, "%s/talus", chosen);
        return 1;
    }
    out[0] = arena_printf(arena, "%s/.local/state/talus", g_get_home_dir());
    out[1] = arena_printf(arena, "/var/tmp/talus-%u", geteuid());
    return 2;
}

/* The owner is checked because anybody can make a folder in /var/tmp. */
static bool is_own_folder(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid == geteuid();
}

static const char *note_path(const char *note_folder, const char *data_path, struct arena *arena) {
    g_autofree char *canonical = g_canonicalize_filename(data_path, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, canonical, -1);
    return arena_printf(arena, "%s/%.*s", note_folder, NAME_DIGITS, hash);
}

/* Escapes the text, since a path need not be UTF-8, and may hold a line break. */
static void set_text(GKeyFile *file, const char *key, const char *text) {
    g_autofree char *escaped = g_uri_escape_string(text, "/", FALSE);
    g_key_file_set_value(file, GROUP, key, escaped);
}

static const char *get_text(GKeyFile *file, const char *key, struct arena *arena) {
    g_autofree char *escaped = g_key_file_get_value(file, GROUP, key, NULL);
    g_autofree char *text = g_uri_unescape_string(escaped, NULL);
    return text ? arena_printf(arena, "%s", text) : NULL;
}

/* A note that cannot be read counts as absent, since a start must not depend on a home folder. */
static struct note find_note(const char *data_path, struct arena *arena) {
    const char *folders[NOTE_FOLDERS];
    size_t count = list_note_folders(arena, folders);
    for (size_t i = 0; i < count; i++) {
        struct note note = {.path = note_path(folders[i], data_path, arena)};
        g_autoptr(GKeyFile) file = g_key_file_new();
        if (!is_own_folder(folders[i]) ||
            !g_key_file_load_from_file(file, note.path, G_KEY_FILE_NONE, NULL))
            continue;
        note.place = (struct place){get_text(file, "file-system", arena),
                                    get_text(file, "inner-path", arena),
                                    get_text(file, "mount-point", arena)};
        note.log_index = g_key_file_get_uint64(file, GROUP, "log-index", NULL);
        if (note.place.file_system && note.place.inner_path && note.place.mount_point &&
            slice_to_number(slice_of(get_text(file, "node-id", arena)), 16, &note.node_id))
            return note;
    }
    return (struct note){0};
}

static bool is_same_place(const struct place *a, const struct place *b) {
    return g_str_equal(a->file_system, b->file_system) && g_str_equal(a->inner_path, b->inner_path);
}

/* Logs one line and returns another, since the paths would not fit in one error. */
static bool refuse(const char *path, const struct note *note, const char *finding,
                   const char *purpose, struct error *err) {
    log_error("the store in %s was on another file system than is there now: on the one mounted at "
              "%s, as its %s",
              path, note->place.mount_point, note->place.inner_path);
    return error_set(err, ERR_CORRUPT,
                     "the data folder %s, and its disk is not mounted: mount it. To %s on purpose, "
                     "remove %s",
                     finding, purpose, note->path);
}

bool location_check_new(const char *path, bool joins, struct error *err) {
    AUTO_ARENA arena = {0};
    struct note note = find_note(path, &arena);
    struct place place;
    if (!mount_locate(path, &arena, &place, err))
        return error_wrap(err, "cannot use the data folder %s", path);
    const char *missing = mount_find_missing(path, &arena);
    if (missing)
        return error_set(err, ERR_CORRUPT,
                         "the data folder is empty, and its disk is not mounted: mount %s. To "
                         "start afresh on purpose, take that out of /etc/fstab",
                         missing);
    if (!note.path || is_same_place(&note.place, &place) ||
        (joins && g_str_equal(note.place.inner_path, place.inner_path)))
        return true;
    return refuse(path, &note, "is empty", "start afresh", err);
}

bool location_check(const struct data_folder *folder, bool joins, struct error *err) {
    if (folder->state == FOLDER_CREATING)
        return location_check_new(folder->path, joins, err);
    AUTO_ARENA arena = {0};
    struct note note = find_note(folder->path, &arena);
    struct place place;
    uint64_t log_index;
    if (!mount_locate(folder->path, &arena, &place, err) ||
        !log_watermark_read(folder, &log_index, err))
        return false;
    /* A folder without a log watermark has just been restored or recovered by an operator. */
    if (!note.path || !log_index || is_same_place(&note.place, &place))
        return true;
    if (note.node_id != folder->node_id)
        return refuse(folder->path, &note, "holds another store", "serve this one", err);
    return log_index >= note.log_index ||
           refuse(folder->path, &note, "holds an older copy of the store", "serve this one", err);
}

/* Returns whether the note's folder would still be there if the data's disk were not mounted. The
 * root file system is never missing. */
static bool survives_unmount(const char *note_folder, const char *data_path,
                             const struct place *data, struct arena *arena) {
    struct place place;
    struct error ignored;
    g_autofree char *canonical = g_canonicalize_filename(data_path, NULL);
    return !path_is_within(note_folder, canonical) &&
           mount_locate(note_folder, arena, &place, &ignored) &&
           (g_str_equal(data->mount_point, "/") ||
            !path_is_within(place.mount_point, data->mount_point));
}

/* Avoids file_replace, which ends the process if a sync fails. A fault of another disk than the
 * data's must not do that. */
static bool save(const char *note_folder, const char *path, const char *text, struct error *err) {
    if (g_mkdir_with_parents(note_folder, 0700) != 0)
        return error_errno(err, "create %s", note_folder);
    if (!is_own_folder(note_folder))
        return error_set(err, ERR_ACCESS_DENIED, "%s is another user's", note_folder);
    GError *failure = NULL;
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    return g_file_set_contents_full(path, text, -1, flags, 0600, &failure) ||
           error_from_glib(err, failure);
}

static char *encode(const struct data_folder *folder, const struct place *place, uint64_t log_index,
                    struct arena *arena) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    set_text(file, "folder", folder->path);
    set_text(file, "mount-point", place->mount_point);
    set_text(file, "file-system", place->file_system);
    set_text(file, "inner-path", place->inner_path);
    set_text(file, "node-id", arena_printf(arena, ID_FORMAT, folder->node_id));
    g_key_file_set_uint64(file, GROUP, "log-index", log_index);
    return g_key_file_to_data(file, NULL, NULL);
}

bool location_write(const struct data_folder *folder, uint64_t log_index, struct error *err) {
    AUTO_ARENA arena = {0};
    struct place place;
    if (!mount_locate(folder->path, &arena, &place, err))
        return false;
    g_autofree char *text = encode(folder, &place, log_index, &arena);
    const char *folders[NOTE_FOLDERS];
    size_t count = list_note_folders(&arena, folders);
    const char *first = note_path(folders[0], folder->path, &arena);
    if (count == 1)
        return save(folders[0], first, text, err);
    const char *second = note_path(folders[1], folder->path, &arena);
    bool is_at_home = survives_unmount(folders[0], folder->path, &place, &arena) &&
                      save(folders[0], first, text, err);
    if (!is_at_home && !save(folders[1], second, text, err))
        return false;
    /* The note in the other folder is deleted, so that an operator need only remove the note that a
     * refusal names. */
    if (is_own_folder(folders[is_at_home ? 1 : 0]))
        unlink(is_at_home ? second : first);
    return true;
}
