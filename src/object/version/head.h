/* head.h: finding one version of an object.
 * Invariants: The current version is in the manifest family. All others, and every delete marker,
 *             are in the version family, so plain listings never step over them. If there is no
 *             current version, the newest of those is a delete marker. */
#pragma once

#include "src/object/bucket.h"

struct head {
    struct slice scope;    /* The object's. */
    struct slice key;      /* Of the version's row. */
    uint64_t versionstamp; /* VERSIONSTAMP_ABSENT if there is no such version. */
    bool is_current;       /* Its row is in the manifest family. */
    struct manifest manifest;
};

/* The current version. */
MUST_USE bool head_find(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                        struct arena *arena, struct head *out, struct error *err);
/* That version, or with NULL the latest. Either may be a delete marker. */
MUST_USE bool head_find_version(struct snapshot *snapshot, const struct bucket *bucket,
                                struct slice key, const struct version_id *id, struct arena *arena,
                                struct head *out, struct error *err);
/* The newest in the version family that is older than `below`, or with NULL the newest of all. */
MUST_USE bool head_find_older(struct snapshot *snapshot, struct slice object_scope,
                              const struct version_id *below, struct arena *arena, struct head *out,
                              struct error *err);

/* NULL if there is none, or only a delete marker. */
const struct manifest *head_manifest(const struct head *head);
bool head_is_marker(const struct head *head);
/* Fails as S3 does when it finds no object, with `id` as for head_find_version. */
MUST_USE bool head_require_object(const struct head *head, const struct version_id *id,
                                  struct error *err);
/* The scope of the one attempt of a body that is not multipart. */
struct slice plain_body_scope(struct arena *arena, struct slice object_scope,
                              struct upload_id upload);

/* From now on the view keeps only the chunks that hold these bytes of a version that was found in
 * it, and none if the head is zeroed. The arena must outlive the view. */
void head_narrow_view(struct view *view, const struct head *head, uint64_t start, uint64_t len,
                      struct arena *arena);

/* The counters of a line row. */
enum line_field {
    LINE_ROWS,          /* In the version family. */
    LINE_LAST_SEQUENCE, /* No version of the key has a higher one. */
    LINE_NULL_END,      /* One more than the null version's sequence if it is among them, or 0. */
};
