/* upload_pipeline.h: takes an upload's bytes as they arrive, and computes their MD5. While it fills
 * one batch, other threads anchor and commit the two before it. Invariants: Batches commit one at a
 * time, in order. None does after a failure. Only a spool waits for the client. A stage is opened
 * for bytes that have all arrived. Threads:    One at a time. It must not move. */
#pragma once

#include "src/base/hash/md5_stream.h"
#include "src/object/write/chunk_batch.h"

enum {
    INTAKE_STAGES = 3
};

/* Commits the stage's chunks. It may run on any thread. */
typedef bool commit_stage_fn(void *context, struct stage *stage, struct error *err);

struct intake_slot {
    struct intake *intake;
    struct stage stage;
    uint64_t batch;
    struct slice digested; /* What the MD5 stream has been given of the stage. */
    GThread *thread;       /* NULL unless the stage has been passed on. */
};

struct intake {
    struct copies *copies;
    const struct stage_plan *plan;
    commit_stage_fn *commit;
    void *context;

    struct spool *spool;
    size_t batch_bytes;   /* Of the batch in the spool, or 0 if that is still to be chosen. */
    size_t carried_bytes; /* It begins with this many from the last, which are in the MD5. */
    uint64_t cut_bytes;   /* Of all batches before it. */
    struct intake_slot slots[INTAKE_STAGES];
    uint64_t passed_batches;
    struct md5_stream md5;

    GMutex lock; /* Guards all below. */
    GCond turn;
    uint64_t ended_batches;
    bool has_failed;
    struct error failure;
};

/* The plan must outlive it. */
void intake_init(struct intake *intake, struct copies *copies, const struct stage_plan *plan,
                 commit_stage_fn *commit, void *context);
/* Waits for the batches that are under way. */
void intake_close(struct intake *intake);
/* It is not open before intake_end. */
struct stage *intake_last_stage(struct intake *intake);

/* A batch's failure may be that of a later call. */
MUST_USE bool intake_receive(struct intake *intake, struct slice bytes, struct error *err);
/* Afterwards all has committed but what the last stage holds, which may be anchored. */
MUST_USE bool intake_end(struct intake *intake, struct checksum *md5, struct error *err);
