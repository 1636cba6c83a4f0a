/* head.h: an object's current manifest: finding, replacing and deleting it.
 * Invariants: The transaction that replaces a manifest releases the old body. */
#pragma once

#include "src/object/bucket.h"
#include "src/object/conditions.h"

struct head {
    struct slice scope;
    struct slice key; /* Of the manifest's row. */
    uint64_t stamp;   /* STAMP_ABSENT if there is no object. */
    struct manifest manifest;
};

MUST_USE bool head_find(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                        struct arena *arena, struct head *out, struct error *err);
/* NULL if there is no object. */
const struct manifest *head_manifest(const struct head *head);
/* The scope of the one attempt of a body that is not multipart. */
struct slice plain_body_scope(struct arena *arena, struct slice object_scope,
                              struct upload_id upload);

/* Judges the conditions, and makes `manifest` the object's. The caller confirms the bucket. */
MUST_USE bool head_replace(struct decision *decision, const struct bucket *bucket, struct slice key,
                           const struct conditions *conditions, const struct manifest *manifest,
                           struct error *err);

struct object_deletion {
    struct object_name name;
    struct conditions conditions;
};

/* Each task's context is a struct object_deletion. Deleting what is not there succeeds. */
void object_delete_each(const struct objects *objects, struct task *tasks, size_t count);
MUST_USE bool object_delete(const struct objects *objects, struct object_deletion deletion,
                            struct error *err);
