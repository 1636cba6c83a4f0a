#include "src/node/folder/ballast.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "src/base/io/file.h"

/* The bounds for keeping the ballast are wider than those for creating it, so that it is not
 * created and deleted over and over. */
bool ballast_is_wanted(bool exists, uint64_t free_bytes, uint64_t reserve_bytes) {
    if (exists)
        return free_bytes >= BALLAST_BYTES / 2 && free_bytes < reserve_bytes + 4 * GIB;
    return free_bytes >= reserve_bytes + 2 * BALLAST_BYTES && free_bytes < reserve_bytes + 2 * GIB;
}

static bool create(const char *path, struct error *err) {
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "create %s", path);
    errno = posix_fallocate(fd, 0, BALLAST_BYTES);
    return errno == 0 || error_errno(err, "fill %s", path);
}

bool ballast_adjust(const char *folder, uint64_t reserve_bytes, bool may_create,
                    struct error *err) {
    g_autofree char *path = g_build_filename(folder, "ballast", NULL);
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    struct disk_space space;
    if (!disk_measure(folder, &space, err))
        return false;
    if (ballast_is_wanted(exists, space.free_bytes, reserve_bytes))
        return exists || !may_create || create(path, err);
    return !exists || unlink(path) == 0 || error_errno(err, "remove %s", path);
}
