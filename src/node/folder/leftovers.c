#include "src/node/folder/leftovers.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "raft/log/journal.h"
#include "src/base/io/file.h"
#include "src/peer/protocol.h"

#define FIRST_SEGMENT "0000000000000001.segment"
#define ANY_SIZE UINT64_MAX

enum {
    /* A new log takes less than this: its owner, its term, and the entry that makes the node a
     * group of one. */
    NEW_LOG_BYTES = 512
};

static const char *const stores[] = {"meta", "raft", "packs", "index"};

/* Every file that opening new stores creates. No entry is applied before the folder is ready, so
 * LevelDB has no table, and no row but the index's totals. */
static const struct {
    const char *store;
    const char *pattern;
    uint64_t bytes_max;
} new_files[] = {
    {"meta", "@(CURRENT|LOCK|LOG|LOG.old|MANIFEST-*|*.dbtmp)", ANY_SIZE},
    {"meta", "*.log", 0},
    {"index", "@(CURRENT|LOCK|LOG|LOG.old|MANIFEST-*|*.dbtmp)", ANY_SIZE},
    {"index", "*.log", KIB},
    {"raft", FIRST_SEGMENT, ANY_SIZE},
    {"packs", "floor?(.new)", ANY_SIZE},
};

static char *mark_path(const struct data_folder *folder, const char *store) {
    return g_strdup_printf("%s/%s/restoring-" ID_FORMAT, folder->path, store, folder->node_id);
}

static bool is_new_file(const char *store, const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(new_files); i++)
        if (g_str_equal(store, new_files[i].store) &&
            fnmatch(new_files[i].pattern, name, FNM_EXTMATCH) == 0)
            return (uint64_t)status.st_size <= new_files[i].bytes_max;
    return false;
}

static bool holds_no_entry(const char *segment_path) {
    AUTO_ARENA arena = {0};
    struct slice content;
    struct error ignored;
    if (!file_load(segment_path, &arena, &content, &ignored))
        return false;
    for (size_t i = NEW_LOG_BYTES; i < content.len; i++)
        if (content.ptr[i])
            return false;
    return true;
}

/* A log that does not open counts as new only if its first frame was never written whole. */
static bool is_own_new_log(const struct data_folder *folder, const char *segment_path) {
    g_autofree char *log_folder = g_path_get_dirname(segment_path);
    struct journal *journal = NULL;
    struct error ignored;
    if (!journal_open(log_folder, folder->node_id, false, &journal, &ignored))
        return holds_no_entry(segment_path);
    bool is_new = journal_last_index(journal) <= journal_base(journal)->index + 1;
    journal_close(journal);
    return is_new;
}

static bool is_leftover(const struct data_folder *folder, const char *store, const char *path) {
    if (g_str_equal(store, "raft"))
        return is_new_file(store, path) && is_own_new_log(folder, path);
    if (folder->state != FOLDER_RESTORING)
        return is_new_file(store, path);
    /* A store that was mounted here hides the restore's mark. A store that was copied in leaves the
     * mark, but brings the file packs/witness of a node that has run. */
    g_autofree char *mark = mark_path(folder, store);
    return g_file_test(mark, G_FILE_TEST_EXISTS) && !g_str_has_suffix(path, "/witness");
}

static bool refuse(const struct data_folder *folder, const char *store, const char *name,
                   struct error *err) {
    const char *cure = folder->state == FOLDER_REJOINING
                           ? "move meta/ and raft/ away to join"
                           : "copy that store again, with its identity file, into an empty folder";
    return error_set(err, ERR_CORRUPT,
                     "its identity is still '%s', but %s/%s may belong to a store with data. "
                     "Nothing is deleted: %s",
                     folder_state_names[folder->state], store, name, cure);
}

static bool find_leftovers(const struct data_folder *folder, const char *store, GPtrArray *paths,
                           struct error *err) {
    g_autofree char *store_path = g_build_filename(folder->path, store, NULL);
    g_autofree char *mark = mark_path(folder, store);
    if (!g_file_test(store_path, G_FILE_TEST_EXISTS))
        return true;
    GError *failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(store_path, 0, &failure);
    if (!listing)
        return error_from_glib(err, failure);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_strdup_printf("%s/%s/%s", folder->path, store, name);
        /* The damaged- folders are skipped, since a rebuild keeps the old files beside the new. */
        if (g_str_equal(name, "lost+found") || g_str_has_prefix(name, "damaged-") ||
            g_str_equal(name, "ballast") || g_str_has_prefix(path, mark))
            continue;
        if (!is_leftover(folder, store, path))
            return refuse(folder, store, name, err);
        g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return true;
}

bool leftovers_remove(const struct data_folder *folder, struct error *err) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        bool holds_chunks = g_str_equal(stores[i], "packs") || g_str_equal(stores[i], "index");
        if (!(holds_chunks && folder->state == FOLDER_REJOINING) &&
            !find_leftovers(folder, stores[i], paths, err))
            return false;
    }
    for (size_t i = 0; i < paths->len; i++)
        if (!file_remove(paths->pdata[i], err))
            return false;
    return true;
}

bool leftovers_mark(const struct data_folder *folder, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        g_autofree char *mark = mark_path(folder, stores[i]);
        g_autofree char *store_path = g_path_get_dirname(mark);
        if (!folder_create(store_path, err) || !file_replace(mark, SLICE(""), err))
            return false;
    }
    return true;
}

bool leftovers_unmark(const struct data_folder *folder, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        g_autofree char *mark = mark_path(folder, stores[i]);
        if (!file_remove(mark, err))
            return false;
    }
    return true;
}
