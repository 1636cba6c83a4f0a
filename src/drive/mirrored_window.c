#include "src/drive/mirrored_window.h"

#include <errno.h>

#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/base/log.h"

struct window_job {
    char *path;
    int fd;
    char *buffer;
    size_t size;
    uint64_t offset;
    size_t got;
};

static void clear_job(void *data) {
    struct window_job *job = data;
    file_close_at(&job->fd);
    g_free(job->path);
    g_free(job->buffer);
}

static bool run_read(struct drive *drive, void *data, struct error *err) {
    struct window_job *job = data;
    /* Another drive may have taken this one's path, and may have a file of the same name. */
    if (job->fd < 0 &&
        !(uncached_open(job->path, &job->fd, err) && drive_require_identity(drive, err))) {
        file_close_at(&job->fd);
        return false;
    }
    return uncached_read_at(job->fd, job->buffer, job->size, job->offset, &job->got, err) ||
           error_wrap(err, "%s", job->path);
}

static struct window_job *new_job(const struct mirrored_window *window, const struct drive *drive) {
    struct window_job *job = g_atomic_rc_box_new(struct window_job);
    *job = (struct window_job){g_build_filename(drive->packs, window->name, NULL), -1,
                               g_malloc(window->size), .size = window->size};
    return job;
}

bool mirrored_window_read(struct mirrored_window *window, uint64_t offset, struct error *err) {
    static const struct drive_job reading = {DRIVE_READS, run_read, clear_job};
    struct drive_call *calls[DRIVE_SLOTS];
    FOR_EACH_SLOT(slot, window->drives) {
        if (!window->jobs[slot])
            window->jobs[slot] = new_job(window, window->set->slots[slot]);
        window->jobs[slot]->offset = offset;
        calls[slot] = drive_call_begin(window->set->slots[slot], &reading, window->jobs[slot]);
    }
    bool succeeded = true;
    window->longest = 0;
    FOR_EACH_SLOT(slot, window->drives) {
        const struct drive *drive = window->set->slots[slot];
        struct error failure;
        if (drive_call_end(calls[slot], drive->is_built_in ? err : &failure)) {
            window->bytes[slot] = slice_at(window->jobs[slot]->buffer, window->jobs[slot]->got);
            window->longest = MAX(window->longest, window->bytes[slot].len);
            continue;
        }
        window->drives &= ~DRIVE_BIT(drive);
        succeeded &= !drive->is_built_in;
        if (drive->is_built_in)
            continue;
        if (!(window->unreadable & DRIVE_BIT(drive)))
            log_error("%s", failure.cause);
        window->unreadable |= failure.system_code == EIO ? DRIVE_BIT(drive) : 0;
    }
    return succeeded;
}

void mirrored_window_release(struct mirrored_window *window) {
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++)
        if (window->jobs[slot])
            g_atomic_rc_box_release_full(g_steal_pointer(&window->jobs[slot]), clear_job);
}
