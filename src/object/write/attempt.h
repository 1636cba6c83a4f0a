/* attempt.h: one try at storing the bytes of an object or of a part, batch by batch.
 * Invariants: A batch is anchored before its references commit, and kept until they have.
 *             Every batch but the last leaves a staging marker, so whatever stops the attempt,
 *             its references are released. The last commits with what makes them reachable.
 *             Every batch checks that marker, the bucket and, for a part, the open upload.
 * Threads:    One at a time. After a failure only attempt_close may follow. */
#pragma once

#include "src/object/bucket.h"
#include "src/object/write/chunk_batch.h"

enum {
    INLINE_BYTES_MAX = 1024 /* An object up to this size goes into the log, not into a pack. */
};

#define ATTEMPT_BYTES_MAX (5 * GIB) /* For one upload or one part. */

struct attempt;

/* The slices and the cipher must outlive the attempt. */
struct attempt_target {
    struct bucket bucket;
    struct slice key;
    uint16_t part; /* 0 for a whole object. */
    struct upload_id upload;
    const struct cipher *cipher;
};

MUST_USE bool attempt_begin(const struct objects *objects, const struct attempt_target *target,
                            uint64_t expected_bytes, struct attempt **out, struct error *err);
/* An attempt writes every chunk, stored already or not, so that its time tells nothing of other
 * people's objects. Call this before the first byte to spare that, if its caller may read them all.
 */
void attempt_allow_reuse(struct attempt *attempt);
MUST_USE bool attempt_write(struct attempt *attempt, struct slice bytes, struct error *err);
/* Instead of attempt_write, for all the bytes of an upload: see intake.h. Only attempt_finish may
 * follow the second call. */
MUST_USE bool attempt_receive(struct attempt *attempt, struct slice bytes, struct error *err);
MUST_USE bool attempt_end_receiving(struct attempt *attempt, struct checksum *md5,
                                    struct error *err);
/* Appends a chunk that is referenced in a snapshot which the caller has pinned, by an object
 * whose cipher shares chunks with the target's. */
MUST_USE bool attempt_reference(struct attempt *attempt, const struct chunkref *ref,
                                struct error *err);

struct attempt_result {
    const struct objects *objects;
    const struct attempt_target *target;
    const struct bucket *bucket; /* As the decision has it. */
    uint64_t attempt;
    uint64_t size;
    enum body_kind body;
};

/* Declares what makes the attempt reachable, in the transaction of the last batch. */
typedef bool publish_attempt_fn(struct decision *decision, const struct attempt_result *result,
                                void *context, struct error *err);
MUST_USE bool attempt_finish(struct attempt *attempt, publish_attempt_fn *publish, void *context,
                             struct error *err);
/* Gives an unfinished attempt's references to the releaser. Accepts NULL. */
void attempt_close(struct attempt *attempt);
typedef struct attempt attempt_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(attempt_t, attempt_close)
