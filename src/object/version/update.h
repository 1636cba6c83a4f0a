/* update.h holds the changes to an object that involve none of its bytes: publishing a version,
 * deleting a version, and changing its attributes. It checks the client's conditions and object
 * lock, has history.h write the rows, and runs the synchronous projectors.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/version/conditions.h"
#include "src/object/version/original.h"

/* Like conditions_require, for a stored version, whose ETag may be sealed. */
MUST_USE bool object_require_conditions(const struct objects *objects,
                                        const struct conditions *conditions,
                                        const struct head *version, struct error *err);

/* Checks the conditions, and makes the manifest the latest version. Sets the manifest's version id,
 * time and default retention. The caller fills in the bucket, key and cause of `notice`. If
 * `original` is not NULL, original_insert adds the version instead, and there are no conditions. */
MUST_USE bool object_publish(const struct objects *objects, struct decision *decision,
                             struct change_notice notice, const struct conditions *conditions,
                             struct original *original, struct manifest *manifest,
                             struct error *err);

/* Adds a delete marker that was first written on another server. */
MUST_USE bool object_insert_marker(const struct objects *objects, struct object_name name,
                                   struct cause cause, struct original *original,
                                   struct error *err);

/* Lets the caller refuse a deletion. It runs in the deletion's transaction, whose commit depends on
 * the bucket and on the key's versions. `version` is the named version, or else the latest; it may
 * be absent. */
typedef bool deletion_check_fn(struct decision *decision, const struct bucket *bucket,
                               const struct head *version, void *context, struct error *err);

/* A request to delete. If it names no version and the bucket has versioning, it adds a delete
 * marker. */
struct object_deletion {
    const struct objects *objects;
    struct object_name name;
    struct conditions conditions;
    bool bypasses_governance;
    deletion_check_fn *check; /* May be NULL. */
    void *context;
    /* Its kind is EVENT_DELETE or EVENT_EXPIRY, even if a delete marker is added. */
    struct cause cause;

    /* The result. */
    bool is_marker;           /* Whether a delete marker was added or removed. */
    struct version_id marker; /* The id of that delete marker. */
};

/* Each task's context is a struct object_deletion. Deleting something that does not exist succeeds,
 * unless the deletion has an If-Match condition. */
void object_delete_each(const struct objects *objects, struct task *tasks, size_t count);
MUST_USE bool object_delete(struct object_deletion *deletion, struct error *err);

/* Changes *attributes, which start as the version's. It runs again if the transaction is
 * retried. */
typedef bool amend_fn(struct decision *decision, const struct bucket *bucket,
                      const struct manifest *version, struct attributes *attributes, void *context,
                      struct error *err);
/* Changes a version's attributes by calling `amend`, and sets *id to that version's id. */
MUST_USE bool object_amend(const struct objects *objects, struct object_name name,
                           struct cause cause, amend_fn *amend, void *context,
                           struct version_id *id, struct error *err);
