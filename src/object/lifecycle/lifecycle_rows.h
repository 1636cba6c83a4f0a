/* lifecycle_rows.h reads and deletes a bucket's stored lifecycle rules, and stores how far a pass
 * over the bucket has got.
 *
 * Invariants: A position is stored only while the bucket has rules, and is deleted with the rules
 * and with the bucket. A position only saves work: nothing is deleted because of it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/lifecycle_rules.h"
#include "src/object/bucket.h"

/* `bucket` must come from the same snapshot. *out is empty if the bucket has no rules. */
MUST_USE bool lifecycle_read_rules(struct snapshot *snapshot, const struct bucket *bucket,
                                   struct arena *arena, struct lifecycle_rules *out,
                                   struct error *err);
MUST_USE bool lifecycle_delete_rules(const struct objects *objects, const struct bucket *bucket,
                                     struct error *err);

/* These numbers are stored. */
enum lifecycle_stage {
    STAGE_VERSIONS = 0,
    STAGE_UPLOADS = 1,
    STAGE_DONE = 2,
};

/* The last version or upload that a pass has dealt with. A zeroed position is the start. */
struct lifecycle_position {
    enum lifecycle_stage stage;
    struct slice key;  /* Empty at the start of a stage. */
    uint64_t sequence; /* Of a version. */
    struct upload_id upload;
};

/* *out is the start if no pass is under way. */
MUST_USE bool lifecycle_read_position(struct snapshot *snapshot, const struct bucket *bucket,
                                      struct arena *arena, struct lifecycle_position *out,
                                      struct error *err);
/* A position at STAGE_DONE deletes the stored position, and commits nothing if there is none. */
MUST_USE bool lifecycle_save_position(const struct objects *objects, const struct bucket *bucket,
                                      const struct lifecycle_position *position, struct error *err);
