#include "src/store/wal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "src/base/file.h"
#include "src/base/log.h"

static char *newest_log(const char *folder) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &failure);
    if (!listing)
        log_fatal("%s", failure->message);
    char *newest = NULL;
    uint64_t highest = 0;
    for (const char *name; (name = g_dir_read_name(listing));) {
        uint64_t number = g_ascii_strtoull(name, NULL, 10);
        if (g_str_has_suffix(name, ".log") && number > highest) {
            highest = number;
            g_free(newest);
            newest = g_build_filename(folder, name, NULL);
        }
    }
    if (!newest)
        log_fatal("%s has no LevelDB log", folder);
    return newest;
}

void wal_open(struct wal *wal, const char *folder) {
    wal->folder = folder;
    /* A compaction may replace the log between the listing and the open. */
    do {
        g_autofree char *path = newest_log(folder);
        wal->fd = open(path, O_RDONLY | O_CLOEXEC);
    } while (wal->fd < 0 && errno == ENOENT);
    if (wal->fd < 0)
        log_fatal("open the log of %s: %s", folder, g_strerror(errno));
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
    struct wal copy = *wal;
    copy.fd = fcntl(wal->fd, F_DUPFD_CLOEXEC, 0);
    if (copy.fd < 0)
        log_fatal("hold the log of %s: %s", wal->folder, g_strerror(errno));
    return copy;
}

void wal_sync(struct wal *wal) {
    file_sync(wal->fd, wal->folder);
}

void wal_close(struct wal *wal) {
    file_close_at(&wal->fd);
}
