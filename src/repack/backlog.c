#include "src/repack/backlog.h"

#include "keys/records/backlog_record.h"
#include "keys/schema/hlc.h"
#include "raft/transact.h"
#include "src/placement/extents/extent_rows.h"

enum {
    JOB_VERSIONS_MAX = 4096,
    /* A job ends after this many bytes even if few of them are new, so that its progress is kept.
     */
    JOB_EXAMINED_MAX_GIB = 16,
};

bool backlog_is_own(struct replicas *replicas, uint64_t generation) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    return extent_is_own(replicas, roster, generation);
}

struct entry {
    struct slice key;
    struct backlog_name name;
    struct backlog_record record;
};

/* One job on the backlog of one bucket. */
struct bucket_job {
    struct repack_job *job;
    struct arena arena;
    GArray *entries; /* The last may be examined only in part. */
    struct plan *plan;
};

static void bucket_job_release(struct bucket_job *work) {
    work->job->job_bytes = 0;
    work->job->job_percent = 0;
    g_clear_pointer(&work->plan, plan_free);
    g_array_unref(work->entries);
    arena_release(&work->arena);
}

static bool is_full(const struct bucket_job *work) {
    return plan_is_full(work->plan) || work->job->job_bytes >= JOB_EXAMINED_MAX_GIB * GIB;
}

static bool is_due(const struct entry *entry, struct row row, struct backlog_cutoff cutoff,
                   uint64_t now_ms) {
    /* A version from far in the future was dated by a wrong clock. */
    return entry->name.modified_ms <= cutoff.modified_ms || entry->record.examined_bytes ||
           row.versionstamp >> VERSIONSTAMP_POSITION_BITS <= cutoff.index ||
           entry->name.modified_ms > now_ms + DAY_MS;
}

/* A row that cannot be read is listed as an empty version, and so is removed. */
static bool list_entries(struct bucket_job *work, struct slice bucket_scope,
                         struct backlog_cutoff cutoff, struct error *err) {
    struct cluster *cluster = work->job->replicas->cluster;
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    g_autoptr(scan_t) scan = rows_scan(snapshot, &work->arena, FAMILY_BACKLOG, bucket_scope);
    uint64_t now_ms = hlc_to_ms(cluster_now(cluster));
    struct row row;
    for (struct slice key; work->entries->len < JOB_VERSIONS_MAX && row_next(scan, &key, &row);) {
        struct entry entry = {.key = arena_copy(&work->arena, key)};
        struct error ignored;
        if (!backlog_key_parse(&work->arena, entry.key, &entry.name, &ignored) ||
            !backlog_decode(row.value, &entry.record, &ignored))
            entry.record = (struct backlog_record){0};
        else if (!is_due(&entry, row, cutoff, now_ms))
            break;
        g_array_append_val(work->entries, entry);
    }
    return scan_status(scan, err);
}

/* Reads the run at the version's first byte that is not examined. Returns false if the version is
 * gone, or its rows cannot be read. */
static bool read_next_run(struct cluster *cluster, const struct entry *entry,
                          const struct layout *layout, struct run *out) {
    AUTO_ARENA arena = {0};
    uint64_t offset = entry->record.examined_bytes;
    struct layout_part part = layout ? layout_find_offset(layout, offset) : (struct layout_part){0};
    struct slice part_scope = scope_part(&arena, entry->name.upload_scope, part.number);
    struct slice scope =
        scope_offset(&arena, scope_attempt(&arena, part_scope, part.attempt), offset - part.start);
    struct row row;
    struct error ignored;
    return row_get(store_latest(cluster_store(cluster)), key_of(&arena, FAMILY_CHUNKREF, scope),
                   &arena, &row, &ignored) &&
           run_decode(row.value, out, &ignored) && run_size(out) > 0;
}

static bool plan_version(struct bucket_job *work, struct entry *entry, struct error *err) {
    struct cluster *cluster = work->job->replicas->cluster;
    struct backlog_record *record = &entry->record;
    if (record->size == 0)
        return true;
    AUTO_ARENA arena = {0};
    struct row row;
    struct layout layout;
    struct error ignored;
    bool has_parts =
        row_get(store_latest(cluster_store(cluster)),
                key_of(&arena, FAMILY_LAYOUT, entry->name.upload_scope), &arena, &row, &ignored) &&
        layout_decode(row.value, &layout, &ignored);
    plan_begin_version(work->plan);
    while (record->examined_bytes < record->size && !is_full(work)) {
        struct run run;
        uint64_t step = record->size - record->examined_bytes;
        if (read_next_run(cluster, entry, has_parts ? &layout : NULL, &run)) {
            if (!repack_job_step(work->job, err) || !plan_add_run(work->plan, &run, err))
                return false;
            step = MIN(step, run_size(&run));
        }
        record->examined_bytes += step;
        work->job->job_bytes += step;
        work->job->examined_bytes += step;
    }
    return true;
}

static bool decide_progress(struct decision *decision, void *context,
                            struct error *err G_GNUC_UNUSED) {
    const struct bucket_job *work = context;
    for (size_t i = 0; i < work->entries->len; i++) {
        const struct entry *entry = &g_array_index(work->entries, struct entry, i);
        if (entry->record.examined_bytes == entry->record.size)
            txn_delete(decision->txn, entry->key);
        else
            txn_set(decision->txn, entry->key, backlog_encode(decision->arena, &entry->record));
    }
    return true;
}

static bool run_job(struct repack_job *job, const struct backlog_name *bucket,
                    struct backlog_cutoff cutoff, bool *has_worked, struct error *err) {
    AUTO(bucket_job_release)
    struct bucket_job work = {job, .entries = g_array_new(FALSE, FALSE, sizeof(struct entry))};
    if (!list_entries(&work, bucket->bucket_scope, cutoff, err))
        return false;
    if (work.entries->len == 0)
        return true;
    work.plan = plan_new(job->replicas, bucket->generation);
    guint planned = 0;
    for (; planned < work.entries->len && !is_full(&work); planned++)
        if (!plan_version(&work, &g_array_index(work.entries, struct entry, planned), err))
            return false;
    g_array_set_size(work.entries, planned);
    if (!repack_job_carry_out(job, work.plan, bucket->generation, err) ||
        !cluster_transact(job->replicas->cluster, decide_progress, &work, err))
        return false;
    *has_worked = true;
    return true;
}

/* Finds the first bucket with a row at or after `from`. Leaves out->bucket_scope absent at the
 * end. */
static bool find_next_bucket(struct cluster *cluster, struct slice from, struct arena *arena,
                             struct backlog_name *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    g_autoptr(scan_t) scan =
        scan_open(snapshot, from, key_prefix_end(arena, family_prefix(FAMILY_BACKLOG)));
    struct row row;
    struct error ignored;
    for (struct slice key; row_next(scan, &key, &row);)
        if (backlog_key_parse(arena, arena_copy(arena, key), out, &ignored))
            return true;
    *out = (struct backlog_name){0};
    return scan_status(scan, err);
}

bool backlog_run_round(struct repack_job *job, struct backlog_cutoff cutoff, bool *has_worked,
                       struct error *err) {
    g_autoptr(GString) from = g_string_new(NULL);
    slice_append(from, family_prefix(FAMILY_BACKLOG));
    bool succeeded = true;
    for (;;) {
        AUTO_ARENA arena = {0};
        struct backlog_name bucket;
        if (!repack_job_step(job, err) ||
            !find_next_bucket(job->replicas->cluster, slice_of_string(from), &arena, &bucket, err))
            return false;
        if (!bucket.bucket_scope.ptr)
            return succeeded;
        struct error later;
        if (backlog_is_own(job->replicas, bucket.generation))
            succeeded &= run_job(job, &bucket, cutoff, has_worked, succeeded ? err : &later);
        slice_append(g_string_truncate(from, 0),
                     key_prefix_end(&arena, key_of(&arena, FAMILY_BACKLOG, bucket.bucket_scope)));
    }
}

bool backlog_measure_size(struct cluster *cluster, struct backlog_size *out, struct error *err) {
    *out = (struct backlog_size){0};
    /* At level 1 there are no rows, and perhaps no sentinel at which a scan would stop. */
    if (cluster_format(cluster) < FORMAT_2)
        return true;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_BACKLOG, NO_SLICE);
    struct row row;
    for (struct slice key; out->versions < BACKLOG_COUNTED_MAX && row_next(scan, &key, &row);
         out->versions++) {
        struct backlog_record record;
        struct error ignored;
        if (backlog_decode(row.value, &record, &ignored))
            out->bytes += record.size - record.examined_bytes;
    }
    return scan_status(scan, err);
}
