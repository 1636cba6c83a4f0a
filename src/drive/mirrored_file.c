#include "src/drive/mirrored_file.h"

#include <fcntl.h>

#include "src/base/io/file.h"

struct mirrored_file {
    const struct drive_set *set;
    drive_mask drives;
    char *name;
    int fds[DRIVE_SLOTS];
};

struct write_job {
    struct mirrored_file *file;
    struct slice bytes;
    uint64_t offset;
    uint64_t zeros_end;
    bool is_direct;
    struct slab kept; /* The caller's slab, once the caller has left a call behind. */
};

static void clear_file(void *data) {
    struct mirrored_file *file = data;
    FOR_EACH_SLOT(slot, file->drives) {
        file_close_at(&file->fds[slot]);
    }
    g_free(file->name);
}

void mirrored_file_close(struct mirrored_file *file) {
    if (file)
        g_atomic_rc_box_release_full(file, clear_file);
}

static bool run_everywhere(const struct mirrored_file *file, const struct drive_job *job,
                           void *data, struct error *err) {
    struct drive_call *calls[DRIVE_SLOTS];
    FOR_EACH_SLOT(slot, file->drives) {
        calls[slot] = drive_call_begin(file->set->slots[slot], job, data);
    }
    bool succeeded = true;
    FOR_EACH_SLOT(slot, file->drives) {
        succeeded &= drive_call_end(calls[slot], err);
    }
    return succeeded;
}

static bool run_create(struct drive *drive, void *data, struct error *err) {
    struct mirrored_file *file = data;
    g_autofree char *path = g_build_filename(drive->packs, file->name, NULL);
    file->fds[drive->slot] = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file->fds[drive->slot] < 0)
        return error_errno(err, "create %s", path);
    return folder_try_sync(drive->packs, err);
}

bool mirrored_file_create(const struct drive_set *set, drive_mask drives, const char *name,
                          struct mirrored_file **out, struct error *err) {
    static const struct drive_job job = {DRIVE_CHANGES, run_create, clear_file};
    struct mirrored_file *file = g_atomic_rc_box_new(struct mirrored_file);
    *file = (struct mirrored_file){set, drives, .name = g_strdup(name)};
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++)
        file->fds[slot] = -1;
    if (!run_everywhere(file, &job, file, err)) {
        mirrored_file_close(file);
        return false;
    }
    *out = file;
    return true;
}

/* Fails also on a file system that has no O_DIRECT, or needs larger blocks for it. */
static bool write_directly(int fd, struct slice bytes, uint64_t offset) {
    struct disk_wait wait;
    disk_wait_begin(&wait);
    struct error ignored;
    bool written = fcntl(fd, F_SETFL, O_DIRECT) == 0 && file_write_at(fd, bytes, offset, &ignored);
    fcntl(fd, F_SETFL, 0);
    disk_wait_end(&wait);
    return written;
}

static bool run_write(struct drive *drive, void *data, struct error *err) {
    const struct write_job *job = data;
    int fd = job->file->fds[drive->slot];
    bool is_written = (job->is_direct && write_directly(fd, job->bytes, job->offset)) ||
                      file_write_at(fd, job->bytes, job->offset, err);
    return is_written && file_write_zeros(fd, job->offset + job->bytes.len, job->zeros_end, err);
}

static void clear_write(void *data) {
    struct write_job *job = data;
    mirrored_file_close(job->file);
    slab_release(&job->kept);
}

bool mirrored_file_write(struct mirrored_file *file, struct mirrored_write write,
                         struct error *err) {
    static const struct drive_job writing = {DRIVE_WRITES, run_write, clear_write};
    struct write_job *job = g_atomic_rc_box_new(struct write_job);
    *job = (struct write_job){g_atomic_rc_box_acquire(file), slice_at(write.slab->bytes, write.len),
                              write.offset, write.zeros_end, .is_direct = write.is_direct};
    bool succeeded = run_everywhere(file, &writing, job, err);
    if (!succeeded && file->drives != DRIVE_BIT(drive_set_built_in(file->set))) {
        job->kept = *write.slab;
        *write.slab = slab_take(write.capacity);
        memcpy(write.slab->bytes, job->kept.bytes, write.len);
    }
    g_atomic_rc_box_release_full(job, clear_write);
    return succeeded;
}

static bool run_sync(struct drive *drive, void *data, struct error *err) {
    const struct mirrored_file *file = data;
    return file_try_sync(file->fds[drive->slot], drive->packs, err);
}

bool mirrored_file_sync(struct mirrored_file *file, struct error *err) {
    static const struct drive_job job = {DRIVE_WRITES, run_sync, clear_file};
    return run_everywhere(file, &job, file, err);
}
