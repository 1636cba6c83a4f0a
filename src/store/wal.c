#include "src/store/wal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "src/base/io/file.h"
#include "src/base/log.h"

/* LevelDB pads the numbers to six digits, so a longer name is a later one. */
static int compare_paths(const void *first, const void *second) {
    const char *a = *(char *const *)first;
    const char *b = *(char *const *)second;
    return strlen(a) == strlen(b) ? strcmp(a, b) : (int)strlen(a) - (int)strlen(b);
}

bool wal_list(const char *folder, GPtrArray **paths, struct error *err) {
    GError *failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &failure);
    if (!listing)
        return error_from_glib(err, failure);
    *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (g_str_equal(name + strspn(name, G_CSET_DIGITS), ".log"))
            g_ptr_array_add(*paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(*paths, compare_paths);
    return true;
}

static char *newest_log(const char *folder) {
    g_autoptr(GPtrArray) paths = NULL;
    struct error err;
    if (!wal_list(folder, &paths, &err))
        log_fatal("%s", err.cause);
    if (paths->len == 0)
        log_fatal("%s has no LevelDB log", folder);
    return g_strdup(paths->pdata[paths->len - 1]);
}

void wal_open(struct wal *wal, const char *folder) {
    wal->folder = folder;
    wal->sync_lock = &wal->own_lock;
    /* A compaction may replace the log between the listing and the open. */
    do {
        g_autofree char *path = newest_log(folder);
        wal->fd = open(path, O_RDONLY | O_CLOEXEC);
    } while (wal->fd < 0 && errno == ENOENT);
    if (wal->fd < 0)
        log_fatal("open the log of %s: %s", folder, g_strerror(errno));
    wal->opened++;
    folder_sync(folder);
    wal_note_size(wal);
}

void wal_note_size(struct wal *wal) {
    struct stat status;
    if (fstat(wal->fd, &status) != 0)
        log_fatal("measure the log of %s: %s", wal->folder, g_strerror(errno));
    wal->size = status.st_size;
}

void wal_follow(struct wal *wal) {
    off_t size_before = wal->size;
    wal_note_size(wal);
    if (wal->size > size_before)
        return;
    wal_sync(wal);
    wal_close(wal);
    wal_open(wal, wal->folder);
}

struct wal wal_retain(const struct wal *wal) {
    struct wal copy = {.folder = wal->folder, .sync_lock = wal->sync_lock};
    copy.fd = fcntl(wal->fd, F_DUPFD_CLOEXEC, 0);
    if (copy.fd < 0)
        log_fatal("hold the log of %s: %s", wal->folder, g_strerror(errno));
    return copy;
}

/* Linux reports a failure to only one of the syncs that run on an open file. The lock keeps any
 * other sync from succeeding while the failed one ends the process. */
void wal_sync(struct wal *wal) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(wal->sync_lock);
    file_sync(wal->fd, wal->folder);
}

void wal_close(struct wal *wal) {
    file_close_at(&wal->fd);
}
