#include "src/import/job/job.h"

#include "raft/state/rows.h"
#include "src/object/audited.h"
#include "src/object/bucket.h"

enum {
    CLEAR_PAGE_ROWS = 1000
};

bool import_is_active(const struct import_record *record) {
    return record->state == IMPORT_RUNNING || record->state == IMPORT_STOPPING;
}

bool import_names_bucket(const struct import_record *record, struct slice bucket) {
    for (struct slice rest = record->buckets; rest.len;)
        if (slice_equal(slice_split(&rest, ','), bucket))
            return true;
    return false;
}

const struct import_pass *import_reported_pass(const struct import_record *record) {
    return record->whole.number ? &record->whole : &record->pass;
}

static bool read_job(struct snapshot *snapshot, struct slice name, struct arena *arena,
                     struct import_job *out, struct error *err) {
    struct row job;
    struct row totals;
    *out = (struct import_job){.name = arena_copy(arena, name)};
    if (!row_get(snapshot, import_key(arena, name), arena, &job, err) ||
        !row_get(snapshot, import_totals_key(arena, name), arena, &totals, err) ||
        !counters_decode(totals.value, &out->totals, err) ||
        (job.value.ptr && !import_record_decode(job.value, &out->record, err)))
        return false;
    bool has_remote = remote_find(snapshot, name, arena, &out->remote, err);
    out->is_orphan =
        !has_remote || !job.value.ptr || out->remote.record.serial != out->record.remote_serial;
    return has_remote || err->code == ERR_NO_SUCH_REMOTE;
}

/* The transaction commits only if the job and its remote stay as they are. */
static bool require_job(struct decision *decision, struct slice name, struct import_job *out,
                        struct error *err) {
    struct row row;
    return decision_read(decision, import_key(decision->arena, name), &row, err) &&
           decision_read(decision, remote_key(decision->arena, name), &row, err) &&
           read_job(decision->snapshot, name, decision->arena, out, err);
}

static void store_job(struct decision *decision, const struct import_job *job) {
    txn_set(decision->txn, import_key(decision->arena, job->name),
            import_record_encode(decision->arena, &job->record));
}

static bool refuse_orphan(const struct import_job *job, struct error *err) {
    if (!job->remote.name.ptr)
        return error_code(err, ERR_NO_SUCH_REMOTE);
    return !job->is_orphan ||
           error_explain(err, ERR_NO_SUCH_REMOTE, "Nothing has been imported from this remote.");
}

bool import_find_job(struct snapshot *snapshot, struct slice remote, struct arena *arena,
                     struct import_job *out, struct error *err) {
    return read_job(snapshot, remote, arena, out, err) && refuse_orphan(out, err);
}

bool import_list(struct snapshot *snapshot, struct arena *arena, GArray *out, struct error *err) {
    g_autoptr(scan_t) scan = rows_scan(snapshot, arena, FAMILY_IMPORT, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct slice scope = key_scope(FAMILY_IMPORT, key);
        scope.len -= scope_rest(arena, scope, SCOPE_NAME).len;
        struct scope parsed = scope_parse(arena, scope);
        struct import_job job;
        if (parsed.depth != SCOPE_NAME)
            return error_set(err, ERR_CORRUPT, "the key of an import's row is damaged");
        if (!read_job(snapshot, parsed.bucket, arena, &job, err))
            return false;
        g_array_append_val(out, job);
        scan_seek(scan, key_prefix_end(arena, import_key(arena, job.name)));
    }
    return scan_status(scan, err);
}

static bool require_room(struct decision *decision, struct slice name, struct error *err) {
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(struct import_job));
    if (!import_list(decision->snapshot, decision->arena, jobs, err))
        return false;
    size_t others = 0;
    for (size_t i = 0; i < jobs->len; i++) {
        const struct import_job *job = &g_array_index(jobs, struct import_job, i);
        others +=
            !job->is_orphan && import_is_active(&job->record) && !slice_equal(job->name, name);
    }
    return others < IMPORTS_RUNNING_MAX ||
           error_explain(err, ERR_REMOTE_CONFLICT, "At most %d imports run at a time.",
                         IMPORTS_RUNNING_MAX);
}

struct ordering {
    struct import_order *order;
    uint64_t now_ms;
};

static bool decide_order(struct decision *decision, void *context, struct error *err) {
    const struct ordering *ordering = context;
    struct import_order *order = ordering->order;
    struct import_job job;
    if (!require_job(decision, order->remote, &job, err))
        return false;
    if (!job.remote.name.ptr)
        return error_code(err, ERR_NO_SUCH_REMOTE);
    const struct import_record old = job.record;
    bool has_same_buckets = !job.is_orphan && slice_equal(old.buckets, order->buckets);
    order->was_running = has_same_buckets && old.state == IMPORT_RUNNING &&
                         old.follows == order->follows && old.deletes == order->deletes;
    order->run = old.run + !order->was_running;
    if (order->was_running)
        return true;
    job.record = (struct import_record){
        .remote_serial = job.remote.record.serial,
        .run = order->run,
        .follows = order->follows,
        .deletes = order->deletes,
        .buckets = order->buckets,
        .started_ms = ordering->now_ms,
        .pass = {.number = old.pass.number + 1, .began_ms = ordering->now_ms}};
    if (has_same_buckets) {
        job.record.progress.expected_versions = old.whole.tally.versions;
        job.record.progress.expected_bytes = old.whole.tally.bytes;
    }
    store_job(decision, &job);
    txn_delete(decision->txn, import_totals_key(decision->arena, job.name));
    return require_room(decision, job.name, err);
}

bool import_order(const struct objects *objects, struct import_order *order, struct error *err) {
    for (struct slice rest = order->buckets; rest.ptr;)
        if (!bucket_name_is_valid(slice_split(&rest, ',')))
            return error_explain(err, ERR_INVALID_BUCKET_NAME,
                                 "--buckets takes names of buckets, with commas between them.");
    return audited_transact(objects, decide_order,
                            &(struct ordering){order, objects_date_ms(objects)}, err);
}

static bool decide_stop(struct decision *decision, void *context, struct error *err) {
    struct import_job job;
    if (!require_job(decision, *(const struct slice *)context, &job, err) ||
        !refuse_orphan(&job, err))
        return false;
    if (job.record.state == IMPORT_RUNNING) {
        job.record.state = IMPORT_STOPPING;
        store_job(decision, &job);
    }
    return true;
}

bool import_order_stop(const struct objects *objects, struct slice remote, struct error *err) {
    return audited_transact(objects, decide_stop, &remote, err);
}

struct editing {
    const struct import_job *known;
    import_edit_fn *edit;
    void *context;
};

static bool decide_edit(struct decision *decision, void *context, struct error *err) {
    const struct editing *editing = context;
    const struct import_record *known = &editing->known->record;
    struct import_job job;
    if (!require_job(decision, editing->known->name, &job, err))
        return false;
    if (job.is_orphan || !import_is_active(&job.record) || job.record.run != known->run ||
        job.record.runner != known->runner)
        return error_set(err, ERR_PRECONDITION, "the import has ended, or runs elsewhere");
    editing->edit(decision, &job.record, editing->context);
    store_job(decision, &job);
    return true;
}

bool import_edit(const struct objects *objects, const struct import_job *job, import_edit_fn *edit,
                 void *context, struct error *err) {
    return cluster_transact(objects->cluster, decide_edit, &(struct editing){job, edit, context},
                            err);
}

struct clearing {
    struct slice orphan; /* If it is set, rows go only while this import is an orphan. */
    struct slice begin;
    struct slice end;
    GString *last; /* The last key that the page deletes, or empty if it deletes none. */
};

static bool decide_clear(struct decision *decision, void *context, struct error *err) {
    const struct clearing *clearing = context;
    struct import_job job = {.is_orphan = true};
    g_string_truncate(clearing->last, 0);
    if (clearing->orphan.ptr && !require_job(decision, clearing->orphan, &job, err))
        return false;
    g_autoptr(scan_t) scan = scan_open(decision->snapshot, clearing->begin, clearing->end);
    struct slice key;
    struct row row;
    for (size_t count = 0; job.is_orphan && count < CLEAR_PAGE_ROWS && row_next(scan, &key, &row);
         count++) {
        txn_delete(decision->txn, key);
        g_string_truncate(clearing->last, 0);
        slice_append(clearing->last, key);
    }
    return scan_status(scan, err);
}

/* Each page starts where the last one ended, so that none steps over the deleted rows. */
static bool clear_range(const struct objects *objects, struct clearing clearing,
                        const atomic_bool *stop, struct error *err) {
    g_autoptr(GString) begin = g_string_new(NULL);
    g_autoptr(GString) last = g_string_new(NULL);
    clearing.last = last;
    do {
        if (*stop)
            return error_set(err, ERR_UNAVAILABLE, "the import is stopping");
        if (!cluster_transact(objects->cluster, decide_clear, &clearing, err))
            return false;
        g_string_truncate(begin, 0);
        slice_append(begin, slice_of_string(last));
        clearing.begin = slice_of_string(begin);
    } while (last->len);
    return true;
}

bool import_trim_notes(const struct objects *objects, struct slice remote, uint64_t pass,
                       const atomic_bool *stop, struct error *err) {
    AUTO_ARENA arena = {0};
    struct clearing notes = {.begin = import_note_key(&arena, remote, 0, NOTE_PROBLEM, 0),
                             .end = import_note_key(&arena, remote, pass, NOTE_PROBLEM, 0)};
    return clear_range(objects, notes, stop, err);
}

/* The job goes last, so that a new import under this name numbers its passes above any note. */
bool import_clear_orphan(const struct objects *objects, struct slice remote,
                         const atomic_bool *stop, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice job = import_key(&arena, remote);
    struct slice end = key_prefix_end(&arena, job);
    return clear_range(objects, (struct clearing){remote, key_after(&arena, job), .end = end}, stop,
                       err) &&
           clear_range(objects, (struct clearing){remote, job, .end = key_after(&arena, job)}, stop,
                       err);
}
