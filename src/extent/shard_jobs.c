#include "src/extent/shard_jobs.h"

#include "src/base/io/file.h"
#include "src/base/log.h"

struct anchor_job {
    struct extent_label label;
    struct slice shard;
    char *copy;
    uint64_t spare_bytes;
    bool is_held;
};

static void clear_anchor(void *job) {
    g_free(((struct anchor_job *)job)->copy);
}

static bool run_anchor(struct drive *drive, void *data, struct error *err) {
    struct anchor_job *job = data;
    if (!job->shard.len)
        return extent_file_restamp(drive, &job->label, &job->is_held, err);
    job->is_held = disk_require(drive->packs, job->shard.len + job->spare_bytes, err) &&
                   extent_file_write(drive, &job->label, job->shard, err);
    return job->is_held;
}

void shard_anchor_begin(struct shard_anchor *anchor, struct drive *drive,
                        const struct extent_label *label, struct slice shard,
                        uint64_t spare_bytes) {
    static const struct drive_job anchoring = {DRIVE_CHANGES, run_anchor, clear_anchor};
    struct anchor_job *job = anchor->job = g_atomic_rc_box_new(struct anchor_job);
    *job = (struct anchor_job){*label, shard, .spare_bytes = spare_bytes};
    if (!drive->is_built_in && shard.len)
        job->shard.ptr = job->copy = g_memdup2(shard.ptr, shard.len);
    anchor->call = drive_call_begin(drive, &anchoring, job);
}

bool shard_anchor_end(struct shard_anchor *anchor, bool *is_held, struct error *err) {
    bool succeeded = drive_call_end(anchor->call, err);
    *is_held = succeeded && anchor->job->is_held;
    g_atomic_rc_box_release_full(anchor->job, clear_anchor);
    *anchor = (struct shard_anchor){0};
    return succeeded;
}

/* Runs a job on a copy of `value`, which holds no pointers, and copies that back on success. */
static bool run_on_copy(struct drive *drive, const struct drive_job *job, void *value, size_t size,
                        struct error *err) {
    void *copy = g_atomic_rc_box_dup(size, value);
    bool succeeded = drive_run(drive, job, copy, err);
    if (succeeded)
        memcpy(value, copy, size);
    g_atomic_rc_box_release(copy);
    return succeeded;
}

struct check_job {
    struct extent_label label;
    uint32_t crc;
    bool is_intact;
};

static bool run_check(struct drive *drive, void *data, struct error *err) {
    struct check_job *job = data;
    return extent_file_check(drive->packs, &job->label, job->crc, &job->is_intact, err) &&
           (job->is_intact || drive_require_identity(drive, err));
}

bool shard_job_check(struct drive *drive, const struct extent_label *label, uint32_t crc,
                     bool *is_intact, struct error *err) {
    static const struct drive_job checking = {DRIVE_READS, .run = run_check};
    struct check_job job = {*label, .crc = crc};
    bool succeeded = run_on_copy(drive, &checking, &job, sizeof job, err);
    *is_intact = job.is_intact;
    return succeeded;
}

struct unlink_job {
    uint64_t id;
    uint64_t fence_ts;
    uint64_t now_ts;
    uint64_t kept_ts;
};

/* One file that cannot be unlinked is no reason to give up the drive. */
static bool run_unlink(struct drive *drive, void *data, struct error *err) {
    struct unlink_job *job = data;
    if (extent_file_unlink_below(drive, job->id, job->fence_ts, job->now_ts, &job->kept_ts, err))
        return true;
    drive->needs_test = true;
    err->system_code = 0;
    return false;
}

bool shard_job_unlink_below(struct drive *drive, uint64_t id, uint64_t fence_ts, uint64_t now_ts,
                            uint64_t *kept_ts, struct error *err) {
    static const struct drive_job unlinking = {DRIVE_CHANGES, .run = run_unlink};
    struct unlink_job job = {id, fence_ts, now_ts, UINT64_MAX};
    bool succeeded = run_on_copy(drive, &unlinking, &job, sizeof job, err);
    *kept_ts = job.kept_ts;
    return succeeded;
}

static bool run_drop_cache(struct drive *drive, void *id, struct error *err G_GNUC_UNUSED) {
    extent_file_drop_cache(drive->packs, *(uint64_t *)id);
    return true;
}

void shard_job_drop_cache(struct drive *drive, uint64_t id) {
    static const struct drive_job dropping = {DRIVE_READS, .run = run_drop_cache};
    run_on_copy(drive, &dropping, &id, sizeof id, &(struct error){0});
}

static void clear_list(void *ids) {
    g_clear_pointer((GArray **)ids, g_array_unref);
}

static bool run_list(struct drive *drive, void *ids, struct error *err) {
    if (!extent_files_list(drive->packs, ids, err) || !drive_require_identity(drive, err))
        return false;
    /* The totals are too high if a file has vanished, and no unlink will ever lower them. */
    if ((*(GArray **)ids)->len == 0)
        drive->shard_files = drive->shard_bytes = 0;
    return true;
}

bool shard_job_list(struct drive *drive, GArray **out, struct error *err) {
    static const struct drive_job listing = {DRIVE_READS, run_list, clear_list};
    GArray **ids = g_atomic_rc_box_new0(GArray *);
    bool succeeded = drive_run(drive, &listing, ids, err);
    if (succeeded)
        *out = g_steal_pointer(ids);
    g_atomic_rc_box_release_full(ids, clear_list);
    return succeeded;
}

static bool run_stock(struct drive *drive, void *drafts_until, struct error *err) {
    return drive_require_identity(drive, err) &&
           extent_files_take_stock(drive, *(time_t *)drafts_until, err);
}

bool shard_job_take_stock(struct drive_set *set, drive_mask drives, time_t drafts_until,
                          struct error *err) {
    static const struct drive_job stocktaking = {DRIVE_READS, .run = run_stock};
    struct drive_call *calls[DRIVE_SLOTS] = {0};
    time_t *until = g_atomic_rc_box_new(time_t);
    *until = set->is_read_only ? 0 : drafts_until;
    FOR_EACH_DRIVE(drive, set) {
        if (drives & DRIVE_BIT(drive) && drive_is_readable(drive))
            calls[drive->slot] = drive_call_begin(drive, &stocktaking, until);
    }
    g_atomic_rc_box_release(until);
    for (size_t slot = 1; slot < DRIVE_SLOTS; slot++)
        if (calls[slot] && !drive_call_end(calls[slot], err))
            log_error("count the shards: %s", err->cause);
    return !calls[0] || drive_call_end(calls[0], err);
}

struct find_job {
    uint64_t extent;
    struct extent_file_info files[SHARDS_MAX];
};

static bool run_find(struct drive *drive, void *data, struct error *err) {
    struct find_job *job = data;
    for (size_t index = 0; index < SHARDS_MAX; index++)
        if (!extent_file_inspect(drive->packs, job->extent + index, &job->files[index], err))
            return false;
    return drive_require_identity(drive, err);
}

bool shard_job_find(const struct drive_set *set, uint64_t extent, GArray *out, struct error *err) {
    static const struct drive_job finding = {DRIVE_READS, .run = run_find};
    struct drive_call *calls[DRIVE_SLOTS] = {0};
    struct find_job *jobs[DRIVE_SLOTS];
    FOR_EACH_DRIVE(drive, set) {
        jobs[drive->slot] = g_atomic_rc_box_new0(struct find_job);
        jobs[drive->slot]->extent = extent;
        calls[drive->slot] = drive_call_begin(drive, &finding, jobs[drive->slot]);
    }
    bool has_searched_all = true;
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++) {
        if (!calls[slot])
            continue;
        bool is_searched = drive_call_end(calls[slot], err);
        for (size_t index = 0; is_searched && index < SHARDS_MAX; index++) {
            struct local_shard found = {set->slots[slot], extent + index, jobs[slot]->files[index]};
            if (found.info.exists)
                g_array_append_val(out, found);
        }
        has_searched_all &= is_searched;
        g_atomic_rc_box_release(jobs[slot]);
    }
    return has_searched_all;
}

const struct local_shard *local_shards_best(const GArray *files) {
    const struct local_shard *list = (const struct local_shard *)files->data;
    for (size_t i = 0; i < files->len; i++)
        if (list[i].info.label.id)
            return &list[i];
    return list;
}
