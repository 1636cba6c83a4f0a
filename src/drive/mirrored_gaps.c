#include "src/drive/mirrored_gaps.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "src/base/io/file.h"

enum {
    BLOCK = 4096,
    ZERO_STEP_BYTES = 128 * KIB,
};

/* Every drive's call shares it, and fills in only its own slot. */
struct gaps_job {
    char *name;
    enum gap_clearing clearing;
    bool syncs;
    size_t count;
    struct file_gap gaps[GAPS_PER_CALL];
    bool is_absent[DRIVE_SLOTS];
    struct file_usage usage[DRIVE_SLOTS];
};

static bool punch(int fd, uint64_t begin, uint64_t end, struct error *err) {
    off_t first = (off_t)((begin + BLOCK - 1) / BLOCK * BLOCK);
    off_t last = (off_t)(end / BLOCK * BLOCK);
    if (first >= last)
        return true;
    off_t data = lseek(fd, first, SEEK_DATA);
    if (data >= last || (data < 0 && errno == ENXIO))
        return true;
    /* Where the file system has no holes, the pack looks wasteful and is rewritten instead. */
    if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, first, last - first) != 0 &&
        errno != EOPNOTSUPP)
        return error_errno(err, "punch a hole");
    return true;
}

/* The kernel writes whole blocks, so a live neighbour's bytes are written again as they are. A disk
 * writes each sector whole, so a power cut cannot change them. Every append relies on the same for
 * the record before it. */
static bool zero(int fd, uint64_t begin, uint64_t end, struct error *err) {
    static char zeros[ZERO_STEP_BYTES];
    g_autofree char *bytes = begin < end ? g_malloc(MIN(end - begin, sizeof zeros)) : NULL;
    for (size_t len; begin < end; begin += len) {
        off_t data = lseek(fd, (off_t)begin, SEEK_DATA);
        if (data >= (off_t)end || (data < 0 && errno == ENXIO))
            break;
        begin = data < 0 ? begin : (uint64_t)data;
        off_t hole = lseek(fd, (off_t)begin, SEEK_HOLE);
        len = MIN(sizeof zeros, (hole > (off_t)begin ? MIN((uint64_t)hole, end) : end) - begin);
        size_t got;
        bool is_zero =
            file_read_at(fd, bytes, len, begin, &got, err) && memcmp(bytes, zeros, got) == 0;
        if (!is_zero && !file_write_at(fd, slice_at(zeros, len), begin, err))
            return error_wrap(err, "zero dead bytes");
    }
    return true;
}

static bool measure(int fd, struct file_usage *out, struct error *err) {
    struct stat status;
    struct statfs file_system;
    if (fstat(fd, &status) != 0)
        return error_errno(err, "measure");
    out->size = (uint64_t)status.st_size;
    out->held_bytes = (uint64_t)status.st_blocks * 512;
    out->is_on_btrfs =
        fstatfs(fd, &file_system) == 0 && (uint32_t)file_system.f_type == BTRFS_SUPER_MAGIC;
    off_t hole = out->is_on_btrfs ? lseek(fd, 0, SEEK_HOLE) : -1;
    out->first_hole = hole < 0 ? UINT64_MAX : (uint64_t)hole;
    return true;
}

static bool run_clearing(struct drive *drive, void *data, struct error *err) {
    struct gaps_job *job = data;
    struct file_usage *usage = &job->usage[drive->slot];
    g_autofree char *path = g_build_filename(drive->packs, job->name, NULL);
    AUTO_FD fd = open(path, O_RDWR | O_CLOEXEC);
    job->is_absent[drive->slot] = fd < 0 && errno == ENOENT;
    if (job->is_absent[drive->slot])
        return drive_require_identity(drive, err);
    if (fd < 0)
        return error_errno(err, "open");
    if (!measure(fd, usage, err))
        return false;
    /* Only the edges of the gaps are read, so reading ahead would fetch live bytes. */
    if (job->clearing == GAPS_ZERO)
        posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    for (const struct file_gap *gap = job->gaps; gap < job->gaps + job->count; gap++)
        if (!(job->clearing == GAPS_ZERO ? zero : punch)(fd, gap->begin, MIN(gap->end, usage->size),
                                                         err))
            return false;
    return (!job->syncs || file_try_sync(fd, path, err)) && measure(fd, usage, err);
}

static bool run_removal(struct drive *drive, void *data, struct error *err) {
    const struct gaps_job *job = data;
    g_autofree char *path = g_build_filename(drive->packs, job->name, NULL);
    if (drive->is_built_in)
        return unlink(path) == 0 || error_errno(err, "remove");
    return file_remove(path, err) && drive_require_identity(drive, err);
}

static void clear_job(void *job) {
    g_free(((struct gaps_job *)job)->name);
}

static bool run_everywhere(struct mirrored_gaps *gaps, drive_job_fn *run, bool syncs,
                           struct error *err) {
    struct gaps_job *job = g_atomic_rc_box_new0(struct gaps_job);
    job->name = g_strdup(gaps->name);
    job->clearing = gaps->clearing;
    job->syncs = syncs;
    job->count = gaps->count;
    memcpy(job->gaps, gaps->waiting, sizeof job->gaps);
    gaps->count = 0;
    struct drive_call *calls[DRIVE_SLOTS];
    FOR_EACH_SLOT(slot, gaps->drives) {
        calls[slot] = drive_call_begin(gaps->set->slots[slot],
                                       &(struct drive_job){DRIVE_CHANGES, run, clear_job}, job);
    }
    bool succeeded = true;
    FOR_EACH_SLOT(slot, gaps->drives) {
        const struct drive *drive = gaps->set->slots[slot];
        struct error ignored;
        bool has_run = drive_call_end(calls[slot], drive->is_built_in ? err : &ignored);
        succeeded &= has_run || !drive->is_built_in;
        if (has_run && job->is_absent[slot])
            gaps->absent |= DRIVE_BIT(drive);
        if (has_run && !job->is_absent[slot])
            gaps->usage[slot] = job->usage[slot];
        else
            gaps->drives &= ~DRIVE_BIT(drive);
    }
    g_atomic_rc_box_release_full(job, clear_job);
    return succeeded;
}

bool mirrored_gaps_measure(struct mirrored_gaps *gaps, struct error *err) {
    return run_everywhere(gaps, run_clearing, false, err);
}

bool mirrored_gaps_clear(struct mirrored_gaps *gaps, struct file_gap gap, struct error *err) {
    if (gap.begin < gap.end)
        gaps->waiting[gaps->count++] = gap;
    return gaps->count < GAPS_PER_CALL || run_everywhere(gaps, run_clearing, false, err);
}

bool mirrored_gaps_finish(struct mirrored_gaps *gaps, struct error *err) {
    return run_everywhere(gaps, run_clearing, gaps->clearing == GAPS_ZERO, err);
}

bool mirrored_gaps_remove_file(struct mirrored_gaps *gaps, struct error *err) {
    return run_everywhere(gaps, run_removal, false, err);
}
