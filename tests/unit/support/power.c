#include "tests/unit/support/power.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/io/file.h"

/* It is held open, so that its inode number is never given to another. */
struct inode {
    int fd;
    size_t synced_bytes;
};

static GMutex lock; /* Guards all below. No sync completes while an image is taken. */
static GHashTable *inodes;
static GHashTable *durable_paths; /* To the inode that each had when its folder was synced. */
static GPtrArray *synced_paths;
static bool tables_held;
static GCond tables_freed;

void power_watch(void) {
    inodes = g_hash_table_new(NULL, NULL);
    durable_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    synced_paths = g_ptr_array_new();
}

/* NULL if the path has just been removed. */
static struct inode *find_inode(const char *path) {
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return NULL;
    struct inode *inode = g_hash_table_lookup(inodes, GSIZE_TO_POINTER(status.st_ino));
    if (!inode) {
        inode = g_new0(struct inode, 1);
        inode->fd = g_steal_fd(&fd);
        g_hash_table_insert(inodes, GSIZE_TO_POINTER(status.st_ino), inode);
    }
    return inode;
}

static size_t size_of(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sorted. NULL unless it is a folder. */
static GStrv list_paths(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return NULL;
    GPtrArray *paths = g_ptr_array_new();
    for (const char *name; (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, FALSE);
}

void power_note_sync(int fd) {
    if (!inodes)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    char *path = g_file_read_link(link, NULL);
    g_ptr_array_add(synced_paths, path);
    while (tables_held && g_str_has_suffix(path, ".ldb"))
        g_cond_wait(&tables_freed, &lock);
    find_inode(link)->synced_bytes = size_of(fd);
    g_auto(GStrv) entries = list_paths(path);
    for (char **entry = entries; entry && *entry; entry++)
        g_hash_table_insert(durable_paths, g_strdup(*entry), find_inode(*entry));
}

void hold_table_syncs(bool held) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    tables_held = held;
    g_cond_broadcast(&tables_freed);
}

size_t power_syncs_below(const char *path) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    size_t count = 0;
    for (size_t i = 0; i < synced_paths->len; i++)
        count += g_str_has_prefix(synced_paths->pdata[i], path);
    return count;
}

static void copy_head(int fd, size_t len, const char *target) {
    g_autofree char *bytes = g_malloc(len + 1);
    size_t got;
    assert_ok(file_read_at(fd, bytes, len, 0, &got, &problem));
    ck_assert(g_file_set_contents_full(target, bytes, (gssize)got, 0, 0600, NULL));
}

static const char *newest_log_of(GStrv sorted_paths) {
    const char *newest = NULL;
    for (char **path = sorted_paths; *path; path++)
        if (g_str_has_suffix(*path, ".log"))
            newest = *path;
    return newest;
}

static void copy_folder(const char *folder, const char *target, enum survivors survivors);

static void copy_entries(GStrv paths, const char *target, enum survivors survivors) {
    const char *written_back = survivors == NEWEST_LOGS_TOO ? newest_log_of(paths) : NULL;
    for (char **path = paths; *path; path++) {
        bool whole = survivors == ALL_WRITTEN || *path == written_back;
        struct inode *inode = whole ? find_inode(*path) : g_hash_table_lookup(durable_paths, *path);
        const char *name = strrchr(*path, '/');
        const char *copy = arena_printf(&scratch, "%s%s", target, name);
        if (!inode)
            continue;
        if (g_file_test(*path, G_FILE_TEST_IS_DIR))
            copy_folder(*path, copy, survivors);
        else
            copy_head(inode->fd, whole ? size_of(inode->fd) : inode->synced_bytes, copy);
        /* What a kill leaves unsynced, a later power cut can still take. */
        struct inode *copied = find_inode(copy);
        copied->synced_bytes = survivors == ALL_WRITTEN ? inode->synced_bytes : size_of(copied->fd);
        g_hash_table_insert(durable_paths, g_strdup(copy), copied);
    }
}

/* Starts again if a library's thread has renamed or removed a file meanwhile. */
static void copy_folder(const char *folder, const char *target, enum survivors survivors) {
    for (bool steady = false; !steady;) {
        tree_remove(target);
        ck_assert_int_eq(mkdir(target, 0700), 0);
        g_auto(GStrv) before = list_paths(folder);
        copy_entries(before, target, survivors);
        g_auto(GStrv) after = list_paths(folder);
        steady = g_strv_equal((const char *const *)before, (const char *const *)after);
    }
}

const char *power_image(const char *folder, enum survivors survivors) {
    static unsigned images;
    const char *image = temp_path(arena_printf(&scratch, "image-%u", ++images));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    copy_folder(folder, image, survivors);
    return image;
}

void node_create_watched(void) {
    power_watch();
    node_create();
}

void node_boot_image(const char *image) {
    node_close();
    node.folder = image;
    assert_ok(node_open());
}

void cut_power(enum survivors survivors) {
    node_boot_image(power_image(node.folder, survivors));
}
