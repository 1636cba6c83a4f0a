/* upload_pipeline.h receives an upload's bytes for an attempt, divides them into batches, and
 * computes their digests. While it fills one batch, other threads anchor and commit the two before
 * it.
 *
 * Invariants: Batches commit one at a time, in order, and none commits after a failure. Bytes wait
 * for the client only in the spool: a batch is opened once all its bytes have arrived.
 *
 * Threads: One thread at a time may use a pipeline, which must not move in memory. */
#pragma once

#include <semaphore.h>

#include "src/base/hash/hash_stream.h"
#include "src/object/write/chunk_batch.h"

enum {
    PIPELINE_BATCHES = 3,
    PIPELINE_DIGESTS = 2,
};

/* Commits the batch's chunks. It may run on any thread. */
typedef bool commit_batch_fn(void *context, struct chunk_batch *batch, struct error *err);

struct pipeline_slot {
    struct upload_pipeline *pipeline;
    struct chunk_batch batch;
    uint64_t sequence;
    struct slice hashed; /* The bytes of the batch that the hash streams have been given. */
    bool is_running;     /* The batch was handed to another thread, which posts `stored`. */
    sem_t stored;
};

struct upload_pipeline {
    struct replicas *replicas;
    const struct chunk_batch_plan *plan;
    commit_batch_fn *commit;
    void *context;

    struct spool *spool;
    /* The target size of the batch in the spool, or 0 if that is not chosen yet. */
    size_t batch_bytes;
    /* The spool begins with this many bytes of the previous batch, which are hashed already. */
    size_t carried_bytes;
    uint64_t cut_bytes; /* The bytes that all earlier batches have cut into chunks. */
    struct pipeline_slot slots[PIPELINE_BATCHES];
    uint64_t dispatched_batches;
    struct hasher md5;
    struct hash_stream streams[PIPELINE_DIGESTS]; /* The first is the MD5's. */

    GMutex lock; /* Guards all below. */
    GCond turn;
    uint64_t ended_batches;
    bool has_failed;
    struct error failure;
};

/* The plan must outlive the pipeline. */
void upload_pipeline_init(struct upload_pipeline *pipeline, struct replicas *replicas,
                          const struct chunk_batch_plan *plan, commit_batch_fn *commit,
                          void *context);
/* Also feeds all bytes to this SHA-256 hasher, by the end of upload_pipeline_end. */
void upload_pipeline_add_digest(struct upload_pipeline *pipeline, struct hasher *sha256);

/* Waits for the batches that are under way. */
void upload_pipeline_close(struct upload_pipeline *pipeline);
/* Returns the batch for the end of the upload. The pipeline opens it only in
 * upload_pipeline_end. */
struct chunk_batch *upload_pipeline_last_batch(struct upload_pipeline *pipeline);

/* Batches are stored in the background, so a later call may be the one that reports a failure. */
MUST_USE bool upload_pipeline_receive(struct upload_pipeline *pipeline, struct slice bytes,
                                      struct error *err);
/* On success every batch has committed except the last, which may be anchored already. */
MUST_USE bool upload_pipeline_end(struct upload_pipeline *pipeline, struct checksum *md5,
                                  struct error *err);
