/* copy.h: copies that add references, and store only the chunks that a range's edge cuts.
 * Invariants: The last commit checks that the source is unchanged; if not, the copy starts again.
 */
#pragma once

#include "src/object/put.h"
#include "src/object/reader.h"
#include "src/object/upload.h"

struct copy_source {
    struct object_name name;
    struct conditions conditions;
    const struct byte_range *range; /* For a part; NULL for all of the source. */
};

struct object_copy {
    struct copy_source source;
    struct object_name target;
    struct conditions conditions;
    struct slice headers;             /* Absent to keep the source's. */
    enum checksum_kind checksum_kind; /* Of no kind to keep the source's. */
};

/* Leaves the headers of *out absent. */
MUST_USE bool copy_object(const struct objects *objects, const struct object_copy *copy,
                          struct manifest *out, struct error *err);
MUST_USE bool copy_part(const struct objects *objects, const struct copy_source *source,
                        const struct upload_name *upload, uint16_t number, struct part_record *out,
                        struct error *err);
