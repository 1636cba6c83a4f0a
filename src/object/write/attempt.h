/* attempt.h stores the bytes of one object or one part, batch by batch. PUTs, part uploads and
 * copies all write through an attempt: they begin it, give it bytes or references to existing
 * chunks, and finish it with a callback that publishes the result.
 *
 * Invariants: A batch is anchored before its references commit, and its bytes are kept until they
 * have. Every batch but the last leaves a staging marker, so the references are released whatever
 * stops the attempt. The last batch commits together with the rows that make the references
 * reachable. Every batch checks the marker, the bucket and, for a part, that the upload is still
 * open.
 *
 * Threads: One thread at a time may use an attempt. After a failure, only attempt_close may
 * follow. */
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
/* Fails with ERR_QUOTA_EXCEEDED if a result of this size would not fit, so that its bytes need not
 * come. SIZE_UNKNOWN passes. Every batch checks again, with the bytes up to its end. */
MUST_USE bool attempt_require_quota(const struct attempt *attempt, uint64_t size,
                                    struct error *err);

/* By default an attempt writes every chunk, even one that is stored already, so that its duration
 * reveals nothing about other users' objects. If the client may read all objects anyway, call this
 * before the first byte to skip those writes. */
void attempt_allow_reuse(struct attempt *attempt);

/* Has the attempt feed all that it receives to this SHA-256 hasher, beside other uploads' bytes.
 * The hasher must outlive the attempt, and is up to date after attempt_end_receiving. */
void attempt_add_digest(struct attempt *attempt, struct hasher *sha256);
/* Appends bytes that the node has at hand, as in a copy. */
MUST_USE bool attempt_write(struct attempt *attempt, struct slice bytes, struct error *err);
/* Use these two instead of attempt_write for all the bytes that come from a client: see
 * upload_pipeline.h. Only attempt_finish may follow attempt_end_receiving. */
MUST_USE bool attempt_receive(struct attempt *attempt, struct slice bytes, struct error *err);
MUST_USE bool attempt_end_receiving(struct attempt *attempt, struct checksum *md5,
                                    struct error *err);
/* Appends an existing chunk. An object in a snapshot that the caller has pinned must reference the
 * chunk, and that object's cipher must share chunks with the target's. */
MUST_USE bool attempt_reference(struct attempt *attempt, const struct chunkref *ref,
                                struct error *err);

struct attempt_result {
    const struct objects *objects;
    const struct attempt_target *target;
    const struct bucket *bucket; /* As read from the decision's snapshot. */
    uint64_t attempt;
    uint64_t size;
    enum body_kind body;
};

/* Adds the rows that make the attempt's bytes reachable to the transaction of the last batch. */
typedef bool publish_attempt_fn(struct decision *decision, const struct attempt_result *result,
                                void *context, struct error *err);
MUST_USE bool attempt_finish(struct attempt *attempt, publish_attempt_fn *publish, void *context,
                             struct error *err);
/* Frees the attempt. If it is unfinished, hands its references to the releaser. Accepts NULL. */
void attempt_close(struct attempt *attempt);
typedef struct attempt attempt_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(attempt_t, attempt_close)
