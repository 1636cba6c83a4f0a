#include "src/drive/drive_read.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "src/base/io/file.h"

enum {
    SECTOR_BYTES = 4 * KIB
};

struct read_job {
    char *path;
    struct drive_read read; /* A copy, whose ranges may point into `buffer`. */
    char *buffer;
};

static void clear_job(void *data) {
    struct read_job *job = data;
    g_free(job->path);
    g_free(job->buffer);
}

static bool read_range(struct drive *drive, int fd, struct drive_range range) {
    size_t got;
    struct error ignored;
    if (file_read_at(fd, range.out, range.len, range.offset, &got, &ignored)) {
        memset(range.out + got, 0, range.len - got);
        return got == range.len;
    }
    drive->errors++;
    drive->needs_test = true;
    file_salvage_at(fd, range.out, range.len, range.offset);
    return false;
}

/* The kernel keeps a page that the range covers only in part. */
static void drop_from_cache(int fd, struct drive_range range) {
    off_t start = (off_t)(range.offset - range.offset % SECTOR_BYTES);
    off_t end = (off_t)(range.offset + range.len + SECTOR_BYTES - 1) / SECTOR_BYTES * SECTOR_BYTES;
    posix_fadvise(fd, start, end - start, POSIX_FADV_DONTNEED);
}

static ssize_t read_cached(int fd, struct drive_range range) {
    return preadv2(fd, &(struct iovec){range.out, range.len}, 1, (off_t)range.offset, RWF_NOWAIT);
}

static bool run_read(struct drive *drive, void *data, struct error *err) {
    struct read_job *job = data;
    struct drive_read *read = &job->read;
    AUTO_FD fd = open(job->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno != ENOENT)
        return error_errno(err, "open %s", job->path);
    if (fd < 0)
        return drive_require_identity(drive, err) &&
               error_set(err, ERR_CORRUPT, "%s is missing", job->path);
    read->is_whole = true;
    for (size_t i = 0; i < read->count; i++) {
        if (read->skips_cache)
            drop_from_cache(fd, read->ranges[i]);
        read->is_whole &= read_range(drive, fd, read->ranges[i]);
        if (read->skips_cache)
            drop_from_cache(fd, read->ranges[i]);
    }
    if (!drive->is_built_in && !drive->reads_from_cache)
        drive->reads_from_cache = read_cached(fd, (struct drive_range){0, &(char){0}, 1}) == 1;
    return true;
}

/* Any trouble is left to a call, which can tell what it is. */
static bool try_without_call(const struct drive_read *read, const struct drive *drive,
                             const char *name) {
    AUTO(open_file_drop) struct open_file *own = NULL;
    struct open_file **file = read->kept_file ? read->kept_file : &own;
    if (!*file)
        *file = open_file_get(drive->packs, name, drive->is_built_in);
    for (size_t i = 0; *file && i < read->count; i++) {
        struct drive_range range = read->ranges[i];
        int fd = open_file_fd(*file);
        ssize_t got = drive->is_built_in ? pread(fd, range.out, range.len, (off_t)range.offset)
                                         : read_cached(fd, range);
        if (got != (ssize_t)range.len)
            return false;
    }
    return *file != NULL;
}

static void use_own_buffer(struct read_job *job) {
    size_t len = 0;
    for (size_t i = 0; i < job->read.count; i++)
        len += job->read.ranges[i].len;
    char *next = job->buffer = g_malloc(len + 1);
    for (size_t i = 0; i < job->read.count; i++) {
        job->read.ranges[i].out = next;
        next += job->read.ranges[i].len;
    }
}

void drive_read_begin(struct drive_read *read, struct drive *drive, const char *name) {
    static const struct drive_job reading = {DRIVE_READS, run_read, clear_job};
    read->call = NULL;
    read->is_whole = (drive->is_built_in || drive->reads_from_cache) && !read->skips_cache &&
                     drive_is_readable(drive) && try_without_call(read, drive, name);
    if (read->is_whole)
        return;
    read->job = g_atomic_rc_box_new0(struct read_job);
    read->job->path = g_strconcat(drive->packs, "/", name, NULL);
    read->job->read = *read;
    if (!drive->is_built_in)
        use_own_buffer(read->job);
    read->call = drive_call_begin(drive, &reading, read->job);
}

bool drive_read_end(struct drive_read *read, struct error *err) {
    if (!read->call)
        return true;
    struct read_job *job = read->job;
    bool succeeded = drive_call_end(read->call, err);
    for (size_t i = 0; succeeded && job->buffer && i < read->count; i++)
        memcpy(read->ranges[i].out, job->read.ranges[i].out, read->ranges[i].len);
    read->is_whole = succeeded && job->read.is_whole;
    g_atomic_rc_box_release_full(job, clear_job);
    read->call = NULL;
    return succeeded;
}
