/* upload_pipeline.h: takes an upload's bytes as they arrive, and computes their MD5. While it fills
 * one batch, other threads anchor and commit the two before it. Invariants: Batches commit one at a
 * time, in order. None does after a failure. Only a spool waits for the client. A stage is opened
 * for bytes that have all arrived. Threads:    One at a time. It must not move. */
#pragma once

#include "src/base/hash/md5_stream.h"
#include "src/object/write/chunk_batch.h"

enum {
    PIPELINE_BATCHES = 3
};

/* Commits the stage's chunks. It may run on any thread. */
typedef bool commit_batch_fn(void *context, struct chunk_batch *chunk_batch, struct error *err);

struct pipeline_slot {
    struct upload_pipeline *pipeline;
    struct chunk_batch chunk_batch;
    uint64_t batch;
    struct slice digested; /* What the MD5 stream has been given of the stage. */
    GThread *thread;       /* NULL unless the stage has been passed on. */
};

struct upload_pipeline {
    struct replicas *replicas;
    const struct chunk_batch_plan *plan;
    commit_batch_fn *commit;
    void *context;

    struct spool *spool;
    size_t batch_bytes;   /* Of the batch in the spool, or 0 if that is still to be chosen. */
    size_t carried_bytes; /* It begins with this many from the last, which are in the MD5. */
    uint64_t cut_bytes;   /* Of all batches before it. */
    struct pipeline_slot slots[PIPELINE_BATCHES];
    uint64_t passed_batches;
    struct md5_stream md5;

    GMutex lock; /* Guards all below. */
    GCond turn;
    uint64_t ended_batches;
    bool has_failed;
    struct error failure;
};

/* The plan must outlive it. */
void upload_pipeline_init(struct upload_pipeline *pipeline, struct replicas *replicas,
                          const struct chunk_batch_plan *plan, commit_batch_fn *commit,
                          void *context);
/* Waits for the batches that are under way. */
void upload_pipeline_close(struct upload_pipeline *pipeline);
/* It is not open before upload_pipeline_end. */
struct chunk_batch *upload_pipeline_last_batch(struct upload_pipeline *pipeline);

/* A batch's failure may be that of a later call. */
MUST_USE bool upload_pipeline_receive(struct upload_pipeline *pipeline, struct slice bytes,
                                      struct error *err);
/* Afterwards all has committed but what the last stage holds, which may be anchored. */
MUST_USE bool upload_pipeline_end(struct upload_pipeline *pipeline, struct checksum *md5,
                                  struct error *err);
