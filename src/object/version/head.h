/* head.h finds one version of an object and reads its manifest into a `struct head`.
 *
 * Invariants: The current version is in the manifest family. All other versions, and every delete
 * marker, are in the version family, so a plain listing never has to step over them. If an object
 * has no current version, its newest row in the version family is a delete marker.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/bucket.h"

struct head {
    struct slice scope;    /* The object's. */
    struct slice key;      /* Of the version's row. */
    uint64_t versionstamp; /* VERSIONSTAMP_ABSENT if there is no such version. */
    bool is_current;       /* Its row is in the manifest family. */
    struct manifest manifest;
};

/* Finds the current version, which is never a delete marker. Finding none is not a failure. */
MUST_USE bool head_find(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                        struct arena *arena, struct head *out, struct error *err);
/* Finds the version `id`, or the latest if `id` is NULL. Either may be a delete marker. A foreign
 * id is ERR_INVALID_ARGUMENT in a bucket that has never had one. */
MUST_USE bool head_find_version(struct snapshot *snapshot, const struct bucket *bucket,
                                struct slice key, const struct version_id *id, struct arena *arena,
                                struct head *out, struct error *err);
/* The same, but any id is valid. It is for a caller that brings versions from another server. */
MUST_USE bool head_find_original(struct snapshot *snapshot, const struct bucket *bucket,
                                 struct slice key, const struct version_id *id, struct arena *arena,
                                 struct head *out, struct error *err);

/* Finds the version at this place, whatever its id. */
MUST_USE bool head_find_place(struct snapshot *snapshot, const struct bucket *bucket,
                              struct slice key, struct version_id place, struct arena *arena,
                              struct head *out, struct error *err);
/* Finds the newest row in the version family that is older than `below`. */
MUST_USE bool head_find_older(struct snapshot *snapshot, struct slice object_scope,
                              struct version_id below, struct arena *arena, struct head *out,
                              struct error *err);

/* Returns NULL if no version was found, or only a delete marker. */
const struct manifest *head_manifest(const struct head *head);
bool head_is_marker(const struct head *head);
/* If the head is not an object, fails with the error that S3 gives. `id` is the one that was passed
 * to head_find_version. */
MUST_USE bool head_require_object(const struct head *head, const struct version_id *id,
                                  struct error *err);
/* Returns the scope of the only attempt of an object that is not multipart. */
struct slice plain_body_scope(struct arena *arena, struct slice object_scope,
                              struct upload_id upload);

/* Narrows the view's pin to the chunks that hold these bytes of the version, which must have been
 * found in this view. With a zeroed head the view keeps no chunks. The arena must outlive the
 * view. */
void head_narrow_view(struct read_view *view, const struct head *head, uint64_t start, uint64_t len,
                      struct arena *arena);

/* The counters of a line row, which sums up an object's rows in the version family. */
enum line_field {
    LINE_ROWS,          /* How many such rows there are. */
    LINE_LAST_SEQUENCE, /* None of those rows has a higher sequence. */
    /* The null version's sequence plus 1 if it is among those rows, or else 0. */
    LINE_NULL_END,
};

/* Returns an id that is newer than all those rows. A search from there need not step over the rows
 * that were deleted above them. */
struct version_id line_above(const struct counters *line);

/* The counters of the row that leads from a foreign id to its version. An empty row at the
 * bucket's own scope says that the bucket has had such an id. */
enum foreign_id_field {
    FOREIGN_ID_SEQUENCE,
    FOREIGN_ID_NONCE,
};

struct slice foreign_id_key(struct arena *arena, struct slice object_scope,
                            const struct version_id *id);
