#include "src/node/folder/data_folder.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/base/random.h"
#include "src/node/folder/leftovers.h"
#include "src/pack/pack.h"
#include "src/pack/pack_watermark.h"
#include "src/peer/protocol.h"

#define IDENTITY_FILE "identity"
#define GROUP "talus"

enum need {
    NEEDED,
    NEEDED_TO_WRITE,
    REBUILT,
};

const char *const folder_state_names[FOLDER_STATES] = {
    "creating", "ready", "removed", "recovering", "rejoining", "restoring", "reviving"};

static const struct {
    const char *name;
    enum need need;
    bool is_replicated;
} stores[] = {
    {"meta", NEEDED, true},
    {"raft", NEEDED_TO_WRITE, true},
    {"packs", NEEDED, false},
    {"index", REBUILT, false},
};

static char *path_in(const struct data_folder *folder, const char *name) {
    return g_build_filename(folder->path, name, NULL);
}

static bool has_entry(const struct data_folder *folder, const char *name) {
    g_autofree char *path = path_in(folder, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool write_identity(const struct data_folder *folder, struct error *err) {
    /* The stores' folders must be durable before the identity file says that they exist. */
    folder_sync(folder->path);
    g_autofree char *path = path_in(folder, IDENTITY_FILE);
    g_autofree char *era = g_strdup_printf("era=%" PRIu64 "\n", folder->era);
    g_autofree char *text =
        g_strdup_printf("[" GROUP "]\nformat=%u\nnode-id=" ID_FORMAT "\ncluster-id=" ID_FORMAT
                        "\nlineage=" ID_FORMAT "\nstate=%s\n%s%s",
                        folder->format, folder->node_id, folder->cluster_id, folder->lineage,
                        folder_state_names[folder->state],
                        folder->lacks_share ? "lacks-share=true\n" : "", folder->era ? era : "");
    return file_replace(path, slice_of(text), err);
}

bool data_folder_set_state(struct data_folder *folder, enum folder_state state, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&folder->identity_lock);
    bool ends_restore = folder->state == FOLDER_RESTORING && state == FOLDER_READY;
    folder->state = state;
    return write_identity(folder, err) && (!ends_restore || leftovers_unmark(folder, err));
}

bool data_folder_note_share(struct data_folder *folder, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&folder->identity_lock);
    folder->lacks_share = false;
    return write_identity(folder, err);
}

static bool mark_format(void *context, enum format_level level, struct error *err) {
    struct data_folder *folder = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&folder->identity_lock);
    folder->format = level;
    return write_identity(folder, err);
}

struct format_settings data_folder_format(struct data_folder *folder) {
    return (struct format_settings){
        .marked = folder->format, .mark = mark_format, .context = folder};
}

static bool read_id(GKeyFile *file, const char *key, uint64_t *out) {
    g_autofree char *text = g_key_file_get_value(file, GROUP, key, NULL);
    return slice_to_number(slice_of(text), 16, out);
}

static bool read_state(GKeyFile *file, enum folder_state *out) {
    g_autofree char *text = g_key_file_get_value(file, GROUP, "state", NULL);
    for (*out = 0; *out < FOLDER_STATES; (*out)++)
        if (slice_is(slice_of(text), folder_state_names[*out]))
            return true;
    return false;
}

static bool take_identity(struct data_folder *folder, GKeyFile *file, struct error *err) {
    uint64_t format = g_key_file_get_uint64(file, GROUP, "format", NULL);
    if (format > FORMAT_NEWEST)
        return error_set(err, ERR_NEWER_FORMAT,
                         "it has the newer format %" PRIu64
                         ", and this build reads %d: upgrade Talus",
                         format, FORMAT_NEWEST);
    folder->format = format;
    folder->era = g_key_file_get_uint64(file, GROUP, "era", NULL);
    folder->lacks_share = g_key_file_get_boolean(file, GROUP, "lacks-share", NULL);
    if (format < FORMAT_OLDEST || !read_id(file, "node-id", &folder->node_id) ||
        !read_id(file, "cluster-id", &folder->cluster_id) ||
        !read_id(file, "lineage", &folder->lineage) || !read_state(file, &folder->state))
        return error_set(err, ERR_CORRUPT, "its " IDENTITY_FILE " file is damaged");
    return true;
}

static bool read_identity(struct data_folder *folder, struct error *err) {
    g_autofree char *path = path_in(folder, IDENTITY_FILE);
    g_autoptr(GKeyFile) file = g_key_file_new();
    GError *failure = NULL;
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &failure))
        return error_from_glib(err, failure) || error_wrap(err, "read its " IDENTITY_FILE " file");
    return take_identity(folder, file, err);
}

bool data_folder_decode(struct data_folder *folder, struct slice text, struct error *err) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text.ptr, text.len, G_KEY_FILE_NONE, NULL))
        return error_set(err, ERR_CORRUPT, "its " IDENTITY_FILE " file is damaged");
    return take_identity(folder, file, err);
}

/* An empty folder in a store's place is allowed, since it may be a mount point or a link that was
 * prepared for the store. */
static bool begin_new(struct data_folder *folder, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        g_autofree char *path = path_in(folder, stores[i].name);
        bool is_empty = true;
        if (has_entry(folder, stores[i].name) && !file_tree_is_empty(path, &is_empty, err))
            return false;
        if (!is_empty)
            return error_set(err, ERR_CORRUPT, "it holds %s/ but no " IDENTITY_FILE " file",
                             stores[i].name);
    }
    folder->format = FORMAT_OLDEST;
    folder->node_id = random_id();
    folder->state = FOLDER_CREATING;
    return true;
}

bool data_folder_require_stores(const struct data_folder *folder, bool needs_log,
                                struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        enum need need = stores[i].need;
        bool is_needed = need == NEEDED || (need == NEEDED_TO_WRITE && needs_log);
        if (is_needed && !has_entry(folder, stores[i].name))
            return error_set(err, ERR_CORRUPT, "its %s/ is missing", stores[i].name);
    }
    return true;
}

/* Refuses a pack above the pack watermark, which shows that one store was copied over another
 * without removing the newer files. If it started, LevelDB would delete its tables, and collection
 * its chunks. */
static bool require_own_packs(const struct data_folder *folder, struct error *err) {
    if (!has_entry(folder, "packs/floor"))
        return true;
    g_autofree char *path = path_in(folder, "packs");
    g_autoptr(GArray) packs = NULL;
    struct pack_watermark watermark;
    if (!pack_watermark_open(&watermark, path, err) || !pack_list(path, &packs, err))
        return false;
    return packs->len == 0 || g_array_index(packs, uint64_t, packs->len - 1) <= watermark.pack ||
           error_set(err, ERR_CORRUPT,
                     "its packs/ has packs that this store never made, as if another was copied "
                     "over it: copy that store again, into an empty folder");
}

static bool prepare_to_serve(const struct data_folder *folder, struct error *err) {
    /* An earlier start may have failed to sync the folder after it renamed the identity file. */
    folder_sync(folder->path);
    switch (folder->state) {
    case FOLDER_READY:
        return data_folder_require_stores(folder, true, err) && require_own_packs(folder, err);
    case FOLDER_REVIVING:
        return true;
    case FOLDER_REMOVED:
        return error_set(err, ERR_MEMBERSHIP,
                         "this node was removed from its cluster: to join again, empty the folder, "
                         "or keep its chunks with 'talus recover follow'");
    case FOLDER_RECOVERING:
        return error_set(err, ERR_MEMBERSHIP,
                         "a recovery was cut short: give its 'talus recover' command again");
    default:
        return leftovers_remove(folder, err);
    }
}

/* Refuses to run as root in another user's folder, since that user could not open the files that
 * root made. */
static bool require_owner(const struct data_folder *folder, struct error *err) {
    g_autofree char *path = path_in(folder, has_entry(folder, IDENTITY_FILE) ? IDENTITY_FILE : ".");
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno(err, "measure %s", path);
    return status.st_uid == geteuid() || geteuid() != 0 ||
           error_set(err, ERR_ACCESS_DENIED,
                     "it is another user's: put sudo -u '#%u' before the command", status.st_uid);
}

static bool prepare_to_restore(struct data_folder *folder, struct error *err) {
    if (folder->state != FOLDER_RESTORING)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "it is a node's already: restore to an empty one");
    return leftovers_remove(folder, err) && leftovers_mark(folder, err);
}

static bool inspect(struct data_folder *folder, enum folder_use use, struct error *err) {
    if (use != USE_SERVE && use != USE_READ && !require_owner(folder, err))
        return false;
    if (use == USE_SERVE && data_folder_is_new(folder->path))
        return begin_new(folder, err);
    if (use == USE_RESTORE && data_folder_is_new(folder->path))
        return begin_new(folder, err) && data_folder_set_state(folder, FOLDER_RESTORING, err) &&
               leftovers_mark(folder, err);
    if (!read_identity(folder, err))
        return false;
    if (use == USE_RESTORE)
        return prepare_to_restore(folder, err);
    if (folder->state == FOLDER_RESTORING)
        return error_set(err, ERR_CORRUPT,
                         "a restore was cut short: give its 'talus restore' command again");
    if (use == USE_SERVE)
        return prepare_to_serve(folder, err);
    if (folder->state == FOLDER_REVIVING)
        return error_set(err, ERR_CORRUPT,
                         "its rebuild from the drives was cut short: start the node to finish it");
    if (folder->state == FOLDER_CREATING)
        return error_set(err, ERR_CORRUPT, "it holds nothing to read");
    if (folder->state == FOLDER_REJOINING)
        return error_set(
            err, ERR_MEMBERSHIP,
            "'talus recover follow' has set its metadata aside, and it waits to --join");
    return use == USE_RECOVER || data_folder_require_stores(folder, false, err);
}

bool data_folder_open(const char *path, enum folder_use use, struct data_folder *out,
                      struct error *err) {
    *out = (struct data_folder){.path = path, .lock_fd = -1};
    if (((use == USE_SERVE || use == USE_RESTORE) && !folder_create(path, err)) ||
        !folder_lock(path, LOCK_EX, &out->lock_fd, err) || !inspect(out, use, err))
        return error_wrap(err, "cannot use the data folder %s", path);
    return true;
}

bool data_folder_is_new(const char *path) {
    return !has_entry(&(struct data_folder){.path = path}, IDENTITY_FILE);
}

bool data_folder_peek(const char *path, uint64_t *node_id, struct error *err) {
    struct data_folder folder = {.path = path};
    if (!read_identity(&folder, err))
        return error_wrap(err, "%s", path);
    *node_id = folder.node_id;
    return true;
}

bool data_folder_set_aside(const struct data_folder *folder, char **path, struct error *err) {
    *path = g_strdup_printf("%s/before-recovery-" ID_FORMAT, folder->path, folder->node_id);
    if (!folder_create(*path, err))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        g_autofree char *from = path_in(folder, stores[i].name);
        g_autofree char *to = g_build_filename(*path, stores[i].name, NULL);
        if (stores[i].is_replicated && has_entry(folder, stores[i].name) && rename(from, to) != 0)
            return error_errno(err, "move %s", from);
    }
    folder_sync(*path);
    return true;
}

void data_folder_close(struct data_folder *folder) {
    if (folder->path)
        file_close_at(&folder->lock_fd);
}
