#include "src/base/io/uncached.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/io/file.h"

enum {
    /* A direct read needs its memory, offset and length aligned to the sector size, and this is a
     * multiple of every disk's. */
    ALIGNMENT = 64 * KIB,
    STEP_BYTES = MIB,
};

bool uncached_open(const char *path, int *fd, struct error *err) {
    *fd = open(path, O_RDONLY | O_CLOEXEC);
    if (*fd < 0)
        return error_errno(err, "open %s", path);
    /* A rescue may read from a file system that is read-only, where a sync fails. */
    if (access(path, W_OK) == 0 && !file_try_sync(*fd, path, err))
        return false;
    posix_fadvise(*fd, 0, 0, POSIX_FADV_DONTNEED);
    fcntl(*fd, F_SETFL, O_DIRECT);
    return true;
}

/* A failed read is tried again without O_DIRECT. Some file systems accept the flag and then refuse
 * the read, and ext4 fails a direct read with EIO wherever a write has failed, until it is mounted
 * again. A bad sector fails the second read too. */
static ssize_t read_step(int fd, char *buffer, size_t len, uint64_t offset) {
    ssize_t count = pread(fd, buffer, len, (off_t)offset);
    if (count < 0 && fcntl(fd, F_SETFL, 0) == 0)
        return pread(fd, buffer, len, (off_t)offset);
    return count;
}

bool uncached_read_at(int fd, void *out, size_t len, uint64_t offset, size_t *got,
                      struct error *err) {
    g_autofree char *memory = g_malloc(STEP_BYTES + ALIGNMENT);
    char *buffer = memory + -(uintptr_t)memory % ALIGNMENT;
    for (*got = 0; *got < len;) {
        size_t skipped = (offset + *got) % ALIGNMENT;
        size_t wanted = (skipped + len - *got + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        ssize_t count = read_step(fd, buffer, MIN(wanted, STEP_BYTES), offset + *got - skipped);
        if (count < 0)
            return error_errno(err, "read");
        if ((size_t)count <= skipped)
            break;
        size_t taken = MIN((size_t)count - skipped, len - *got);
        memcpy((char *)out + *got, buffer + skipped, taken);
        *got += taken;
    }
    return true;
}

bool uncached_load(const char *path, struct arena *arena, struct slice *out, struct error *err) {
    AUTO_FD fd = -1;
    struct stat status;
    if (!uncached_open(path, &fd, err))
        return false;
    if (fstat(fd, &status) != 0)
        return error_errno(err, "measure %s", path);
    char *content = arena_alloc(arena, (size_t)status.st_size);
    size_t got;
    if (!uncached_read_at(fd, content, (size_t)status.st_size, 0, &got, err))
        return error_wrap(err, "%s", path);
    *out = slice_at(content, got);
    return true;
}
