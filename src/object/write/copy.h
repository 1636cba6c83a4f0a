/* copy.h implements CopyObject and UploadPartCopy. A copy adds references to the source's chunks,
 * and stores new bytes only where the edge of a range cuts a chunk. A copy that changes the
 * encryption key or the kind of encryption streams all bytes instead.
 *
 * Invariants: The last commit checks that the source is unchanged. If it has changed, the copy
 * starts again.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/read/reader.h"
#include "src/object/write/put.h"
#include "src/object/write/upload.h"

/* Lets the caller refuse the source. It is called at each try, before any other check of the
 * source. `version` may be absent or a delete marker. The arguments stay valid until the try
 * ends. */
typedef bool source_check_fn(const struct read_view *view, const struct bucket *bucket,
                             const struct head *version, void *context, struct error *err);

struct copy_source {
    struct object_name name;
    struct conditions conditions;
    const struct byte_range *range; /* For a part; NULL for all of the source. */
    source_check_fn *check;         /* May be NULL. */
    void *context;
    const struct keyring *keys; /* May be NULL. */
};

struct object_copy {
    struct copy_source source;
    const struct bucket *bucket;
    struct slice key;
    struct conditions conditions;
    struct attributes attributes; /* Absent headers or tags are the source's. */
    /* Headers whose labels (see labels.h) replace the source's. */
    struct slice labels;
    enum checksum_kind checksum_kind; /* CHECKSUM_NONE keeps the source's. */
    const struct cipher *cipher;
    struct cause cause;
};

/* The headers and tags of out->manifest are in the arena. */
MUST_USE bool copy_object(const struct objects *objects, const struct object_copy *copy,
                          struct arena *arena, struct put *out, struct error *err);
MUST_USE bool copy_part(const struct objects *objects, const struct copy_source *source,
                        const struct upload *upload, struct slice key, uint16_t number,
                        const struct cipher *cipher, struct part_record *out, struct error *err);
