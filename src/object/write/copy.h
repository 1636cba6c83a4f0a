/* copy.h: copies that add references, and store only the chunks that a range's edge cuts.
 * One that changes the key or the kind of encryption streams all bytes instead.
 * Invariants: The last commit checks that the source is unchanged; if not, the copy starts again.
 */
#pragma once

#include "src/object/read/reader.h"
#include "src/object/write/put.h"
#include "src/object/write/upload.h"

/* Is asked at each try, before anything else about the source is judged. The version may be absent
 * or a delete marker. The arguments last until the try ends. */
typedef bool source_check_fn(const struct view *view, const struct bucket *bucket,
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
    struct attributes attributes;     /* Absent headers or tags are the source's. */
    struct slice labels;              /* Headers whose labels replace those among the source's. */
    enum checksum_kind checksum_kind; /* Of no kind to keep the source's. */
    const struct cipher *cipher;
    struct cause cause;
};

/* The headers and tags of out->manifest are in the arena. */
MUST_USE bool copy_object(const struct objects *objects, const struct object_copy *copy,
                          struct arena *arena, struct put *out, struct error *err);
MUST_USE bool copy_part(const struct objects *objects, const struct copy_source *source,
                        const struct upload *upload, struct slice key, uint16_t number,
                        const struct cipher *cipher, struct part_record *out, struct error *err);
