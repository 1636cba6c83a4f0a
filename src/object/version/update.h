/* update.h: what a client can do to an object that involves no bytes: publishing a version,
 * deleting one, and changing its attributes. Conditions and locks are judged here. */
#pragma once

#include "src/object/version/conditions.h"
#include "src/object/version/head.h"

/* As conditions_require, for a stored version, whose ETag may be sealed. */
MUST_USE bool object_require_conditions(const struct objects *objects,
                                        const struct conditions *conditions,
                                        const struct head *version, struct error *err);

/* Judges the conditions, and makes the manifest the latest version. Sets its id, its time and its
 * default retention. The notice needs its bucket, key and cause. */
MUST_USE bool object_publish(const struct objects *objects, struct decision *decision,
                             struct change_notice change_notice,
                             const struct conditions *conditions, struct manifest *manifest,
                             struct error *err);

/* Is asked in the deciding transaction, which depends on the bucket and on the key's versions.
 * `version` is the one that is named, or else the latest; it may be absent. */
typedef bool deletion_check_fn(struct decision *decision, const struct bucket *bucket,
                               const struct head *version, void *context, struct error *err);

/* Without a version, in a bucket with versioning, it adds a delete marker. */
struct object_deletion {
    const struct objects *objects;
    struct object_name name;
    struct conditions conditions;
    bool bypasses_governance;
    deletion_check_fn *check; /* May be NULL. */
    void *context;
    struct cause cause; /* Of the kind EVENT_DELETE or EVENT_EXPIRY, also if it adds a marker. */

    /* The result. */
    bool is_marker;           /* It has added or removed a delete marker, */
    struct version_id marker; /* which has this id. */
};

/* Each task's context is a struct object_deletion. Deleting what is not there succeeds, unless it
 * has an ETag to match. */
void object_delete_each(const struct objects *objects, struct task *tasks, size_t count);
MUST_USE bool object_delete(struct object_deletion *deletion, struct error *err);

/* Changes *attributes, which start as the version's. It may be run again. */
typedef bool amend_fn(struct decision *decision, const struct bucket *bucket,
                      const struct manifest *version, struct attributes *attributes, void *context,
                      struct error *err);
/* Sets *id to the version that it has changed. */
MUST_USE bool object_amend(const struct objects *objects, struct object_name name,
                           struct cause cause, amend_fn *amend, void *context,
                           struct version_id *id, struct error *err);
