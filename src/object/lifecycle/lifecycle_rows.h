/* lifecycle_rows.h: a bucket's lifecycle rules, and how far a pass over it has got.
 * Invariants: A position is stored only beside rules, and goes with them and with the bucket.
 *             It only saves work: nothing is deleted because of it. */
#pragma once

#include "keys/records/lifecycle_rules.h"
#include "src/object/bucket.h"

/* The bucket must be from the same snapshot. *out is empty if it has none. */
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

/* The last thing that a pass has dealt with. Zeroed, it is the start. */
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
/* STAGE_DONE deletes it, which commits nothing if there is none. */
MUST_USE bool lifecycle_save_position(const struct objects *objects, const struct bucket *bucket,
                                      const struct lifecycle_position *position, struct error *err);
