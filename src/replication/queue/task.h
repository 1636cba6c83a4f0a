/* task.h reads the tasks in a bucket's queue, decides when each is due, and records their failures.
 * settlement.h ends them.
 *
 * Invariants: A task that fails stays in the queue, and is tried again with back-off for as long as
 * its version is owed. A task that cannot be decoded counts as new.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/remote/replication_record.h"
#include "src/object/bucket.h"

enum {
    /* After so many failures of a passing kind, a version counts as failed. */
    TASK_PATIENCE = 8,
    TASK_BACK_OFF_MS_MAX = HOUR_MS,
};

/* Whether the version is reported as failed, and no longer holds up the later ones of its key. */
bool task_has_failed(const struct task_record *task);

enum task_turn {
    TASK_DUE,
    TASK_WAITS,  /* The later versions of its key wait with it. */
    TASK_PASSED, /* It waits, and they go ahead. */
};
/* `retry_ms` is the one in the bucket's state. */
enum task_turn task_turn(const struct task_record *task, uint64_t retry_ms, uint64_t now_ms);

struct queued_task {
    struct slice key;
    struct version_id place;
    struct task_record record;
};
/* `prefix` comes from replication_key or task_prefix. */
struct scan *task_scan(struct snapshot *snapshot, struct slice prefix, struct arena *arena);
/* The slices are valid until the scan moves or the arena is released. */
bool task_next(struct scan *scan, struct arena *arena, struct queued_task *out);

/* One version of a bucket that has replication rules. */
struct task_name {
    const struct objects *objects;
    const struct bucket *bucket;
    struct slice key;
    struct version_id place;
};
struct slice task_name_key(struct arena *arena, const struct task_name *name);
/* *out is zeroed if there is no such task. */
MUST_USE bool task_find(struct snapshot *snapshot, const struct task_name *name,
                        struct arena *arena, struct task_record *out, struct error *err);
/* The same, but the transaction commits only if the task stays as it is. */
MUST_USE bool task_require(struct decision *decision, const struct task_name *name,
                           struct task_record *out, struct error *err);
/* Adds the task to the transaction, unless it exists. */
MUST_USE bool task_ensure(struct decision *decision, const struct task_name *name,
                          struct error *err);

MUST_USE bool task_note_failure(const struct task_name *name, const struct error *failure,
                                struct error *err);
/* Records the upload that is open at a destination. An absent `upload` says that none is. */
MUST_USE bool task_note_upload(const struct task_name *name, struct slice destination,
                               struct slice upload, struct error *err);
struct slice task_without_upload(struct arena *arena, struct slice uploads,
                                 struct slice destination);

/* Deletes a page of the tasks of a bucket that no longer has rules. */
MUST_USE bool task_clear_page(const struct objects *objects, struct slice bucket_scope,
                              bool *has_more, struct error *err);
