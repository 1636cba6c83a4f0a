#include "src/replication/queue/task.h"

#include "raft/state/rows.h"

enum {
    FIRST_BACK_OFF_MS = 500,
    CLEARED_BYTES_MAX = 128 * KIB,
};

bool task_has_failed(const struct task_record *task) {
    return task->is_refused || task->failures >= TASK_PATIENCE;
}

enum task_turn task_turn(const struct task_record *task, uint64_t retry_ms, uint64_t now_ms) {
    uint64_t rest_ms =
        MIN((uint64_t)FIRST_BACK_OFF_MS << MIN(task->failures, 20), TASK_BACK_OFF_MS_MAX);
    /* A time in the future comes from a clock that was wrong, and must not stop the retries. */
    bool is_recent =
        task->failed_ms < now_ms + TASK_BACK_OFF_MS_MAX && now_ms < task->failed_ms + rest_ms;
    bool is_recalled = task->failed_ms < retry_ms && retry_ms <= now_ms;
    if (!task->failures || !is_recent || is_recalled)
        return TASK_DUE;
    return task_has_failed(task) ? TASK_PASSED : TASK_WAITS;
}

static struct task_record decode_or_renew(struct slice value) {
    struct task_record task = {0};
    struct error ignored;
    if (value.ptr && !task_record_decode(value, &task, &ignored))
        return (struct task_record){.queued_ms = 1};
    return task;
}

struct scan *task_scan(struct snapshot *snapshot, struct slice prefix, struct arena *arena) {
    return scan_open(snapshot, prefix, key_prefix_end(arena, prefix));
}

bool task_next(struct scan *scan, struct arena *arena, struct queued_task *out) {
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct replication_name name;
        struct error ignored;
        if (!replication_key_parse(arena, key, &name, &ignored))
            continue;
        *out = (struct queued_task){name.name, name.place, decode_or_renew(row.value)};
        return true;
    }
    return false;
}

struct slice task_name_key(struct arena *arena, const struct task_name *name) {
    return task_key(arena, name->bucket->scope, name->key, name->place);
}

bool task_find(struct snapshot *snapshot, const struct task_name *name, struct arena *arena,
               struct task_record *out, struct error *err) {
    struct row row;
    if (!row_get(snapshot, task_name_key(arena, name), arena, &row, err))
        return false;
    *out = decode_or_renew(row.value);
    return true;
}

bool task_require(struct decision *decision, const struct task_name *name, struct task_record *out,
                  struct error *err) {
    struct row row;
    if (!decision_read(decision, task_name_key(decision->arena, name), &row, err))
        return false;
    *out = decode_or_renew(row.value);
    return true;
}

static void store(struct decision *decision, const struct task_name *name,
                  struct task_record task) {
    if (!task.queued_ms)
        task.queued_ms = objects_date_ms(name->objects);
    txn_set(decision->txn, task_name_key(decision->arena, name),
            task_record_encode(decision->arena, &task));
}

bool task_ensure(struct decision *decision, const struct task_name *name, struct error *err) {
    struct task_record task;
    if (!task_find(decision->snapshot, name, decision->arena, &task, err))
        return false;
    if (!task.queued_ms)
        store(decision, name, task);
    return true;
}

struct slice task_without_upload(struct arena *arena, struct slice uploads,
                                 struct slice destination) {
    GString *kept = g_string_new(NULL);
    for (struct slice name, upload; pair_list_next(&uploads, &name, &upload);)
        if (!slice_equal(name, destination))
            pair_list_add(kept, name, upload);
    return arena_take(arena, kept);
}

struct note {
    const struct task_name *name;
    const struct error *failure;
    struct slice destination;
    struct slice upload;
};

/* A failure of this store, such as a lost quorum, passes as a remote's outage does. */
static bool is_passing(const struct error *failure) {
    return error_status(failure) == 503;
}

static bool decide_failure(struct decision *decision, void *context, struct error *err) {
    const struct note *note = context;
    struct task_record task;
    if (!task_require(decision, note->name, &task, err))
        return false;
    task.failures++;
    task.failed_ms = objects_date_ms(note->name->objects);
    task.is_refused = !is_passing(note->failure);
    task.reason = slice_of(error_message(note->failure));
    if (task.queued_ms)
        store(decision, note->name, task);
    return true;
}

bool task_note_failure(const struct task_name *name, const struct error *failure,
                       struct error *err) {
    return cluster_transact(name->objects->cluster, decide_failure,
                            &(struct note){name, .failure = failure}, err);
}

static bool decide_upload(struct decision *decision, void *context, struct error *err) {
    const struct note *note = context;
    struct task_record task;
    if (!task_require(decision, note->name, &task, err))
        return false;
    GString *added = g_string_new(NULL);
    if (note->upload.ptr)
        pair_list_add(added, note->destination, note->upload);
    task.uploads = arena_join(decision->arena,
                              task_without_upload(decision->arena, task.uploads, note->destination),
                              arena_take(decision->arena, added));
    store(decision, note->name, task);
    return true;
}

bool task_note_upload(const struct task_name *name, struct slice destination, struct slice upload,
                      struct error *err) {
    return cluster_transact(name->objects->cluster, decide_upload,
                            &(struct note){name, NULL, destination, upload}, err);
}

struct clearing {
    struct slice bucket_scope;
    bool has_more;
};

static bool decide_clear(struct decision *decision, void *context, struct error *err) {
    struct clearing *clearing = context;
    struct arena *arena = decision->arena;
    struct row row;
    clearing->has_more = false;
    if (!decision_read(decision, replication_key(arena, clearing->bucket_scope, REPLICATION_STATE),
                       &row, err))
        return false;
    if (row.value.ptr)
        return true;
    g_autoptr(scan_t) scan =
        task_scan(decision->snapshot,
                  replication_key(arena, clearing->bucket_scope, REPLICATION_TASK), arena);
    for (struct slice key; !clearing->has_more && row_next(scan, &key, &row);) {
        txn_delete(decision->txn, key);
        clearing->has_more = txn_bytes(decision->txn).len >= CLEARED_BYTES_MAX;
    }
    return scan_status(scan, err);
}

bool task_clear_page(const struct objects *objects, struct slice bucket_scope, bool *has_more,
                     struct error *err) {
    struct clearing clearing = {bucket_scope, false};
    bool succeeded = cluster_transact_as_is(objects->cluster, decide_clear, &clearing, err);
    *has_more = clearing.has_more;
    return succeeded;
}
