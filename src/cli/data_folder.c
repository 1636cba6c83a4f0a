#include "src/cli/data_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>

#include "src/base/file.h"
#include "src/base/random.h"

#define IDENTITY_FILE "identity"
#define GROUP "talus"

enum {
    FORMAT = 1
};

enum need {
    NEEDED,
    NEEDED_TO_WRITE,
    REBUILT,
};

static const struct {
    const char *name;
    enum need need;
} stores[] = {{"meta", NEEDED}, {"raft", NEEDED_TO_WRITE}, {"packs", NEEDED}, {"index", REBUILT}};

static char *path_in(const struct data_folder *folder, const char *name) {
    return g_build_filename(folder->path, name, NULL);
}

static bool holds(const struct data_folder *folder, const char *name) {
    g_autofree char *path = path_in(folder, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool lock(struct data_folder *folder, struct error *err) {
    folder->lock_fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock_fd < 0)
        return error_errno(err, "open it");
    if (flock(folder->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(err, ERR_INTERNAL, "another process is using it");
    return error_errno(err, "lock it");
}

static bool write_identity(const struct data_folder *folder, struct error *err) {
    g_autofree char *path = path_in(folder, IDENTITY_FILE);
    g_autofree char *text =
        g_strdup_printf("[" GROUP "]\nformat=%d\nnode-id=%016" PRIx64 "\nstate=%s\n", FORMAT,
                        folder->node_id, folder->is_new ? "creating" : "ready");
    return file_replace(path, slice_of(text), err);
}

static bool read_identity(struct data_folder *folder, struct error *err) {
    g_autofree char *path = path_in(folder, IDENTITY_FILE);
    g_autoptr(GKeyFile) file = g_key_file_new();
    GError *failure = NULL;
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &failure))
        return error_from_glib(err, failure) || error_wrap(err, "read its " IDENTITY_FILE " file");
    uint64_t format = g_key_file_get_uint64(file, GROUP, "format", NULL);
    if (format > FORMAT)
        return error_set(err, ERR_CORRUPT,
                         "it has the newer format %" PRIu64
                         ", and this build reads %d: upgrade Talus",
                         format, FORMAT);
    g_autofree char *id = g_key_file_get_value(file, GROUP, "node-id", NULL);
    g_autofree char *state = g_key_file_get_value(file, GROUP, "state", NULL);
    folder->is_new = slice_is(slice_of(state), "creating");
    if (format != FORMAT || !slice_to_number(slice_of(id), 16, &folder->node_id) ||
        !(folder->is_new || slice_is(slice_of(state), "ready")))
        return error_set(err, ERR_CORRUPT, "its " IDENTITY_FILE " file is damaged");
    return true;
}

static bool begin_new(struct data_folder *folder, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++)
        if (holds(folder, stores[i].name))
            return error_set(err, ERR_CORRUPT, "it holds %s/ but no " IDENTITY_FILE " file",
                             stores[i].name);
    folder->node_id = random_id();
    folder->is_new = true;
    return write_identity(folder, err);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

/* The first start was cut short before it served anything. */
static bool discard_half_made_stores(const struct data_folder *folder, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        g_autofree char *path = path_in(folder, stores[i].name);
        if (holds(folder, stores[i].name) && nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0)
            return error_errno(err, "remove %s", path);
    }
    return true;
}

static bool require_stores(const struct data_folder *folder, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        enum need need = stores[i].need;
        bool is_needed = need == NEEDED || (need == NEEDED_TO_WRITE && !folder->read_only);
        if (is_needed && !holds(folder, stores[i].name))
            return error_set(err, ERR_CORRUPT, "its %s/ is missing", stores[i].name);
    }
    return true;
}

static bool inspect(struct data_folder *folder, struct error *err) {
    if (!holds(folder, IDENTITY_FILE) && !folder->read_only)
        return begin_new(folder, err);
    if (!read_identity(folder, err))
        return false;
    if (folder->is_new && folder->read_only)
        return error_set(err, ERR_CORRUPT, "it holds nothing to read");
    return folder->is_new ? discard_half_made_stores(folder, err) : require_stores(folder, err);
}

bool data_folder_open(const char *path, bool read_only, struct data_folder *out,
                      struct error *err) {
    *out = (struct data_folder){.path = path, .lock_fd = -1, .read_only = read_only};
    if ((!read_only && !folder_create(path, err)) || !lock(out, err) || !inspect(out, err))
        return error_wrap(err, "cannot use the data folder %s", path);
    return true;
}

bool data_folder_peek(const char *path, uint64_t *node_id, struct error *err) {
    struct data_folder folder = {.path = path};
    if (!read_identity(&folder, err))
        return error_wrap(err, "%s", path);
    *node_id = folder.node_id;
    return true;
}

bool data_folder_finish(struct data_folder *folder, struct error *err) {
    if (!folder->is_new)
        return true;
    folder->is_new = false;
    /* The stores' own folders must be durable before the identity vouches for them. */
    folder_sync(folder->path);
    return write_identity(folder, err);
}

void data_folder_close(struct data_folder *folder) {
    if (folder->path)
        file_close_at(&folder->lock_fd);
}
