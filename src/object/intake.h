/* intake.h: takes an upload's bytes as they arrive, and computes their MD5. While it fills one
 * batch, other threads anchor and commit the two before it.
 * Invariants: Batches commit one at a time, in order. None does after a failure.
 * Threads:    One at a time. It must not move. */
#pragma once

#include "src/base/md5_stream.h"
#include "src/object/stage.h"

enum {
    INTAKE_STAGES = 3
};

/* Commits the stage's chunks. It may run on any thread. */
typedef bool commit_stage_fn(void *context, struct stage *stage, struct error *err);

struct intake_slot {
    struct intake *intake;
    struct stage stage;
    uint64_t batch;
    GThread *thread; /* NULL unless the stage has been passed on. */
};

struct intake {
    struct copies *copies;
    commit_stage_fn *commit;
    void *context;

    struct intake_slot slots[INTAKE_STAGES];
    size_t slot_count; /* More than one only if memory was plentiful. */
    uint64_t passed_batches;
    struct md5_stream md5;
    size_t digested; /* Of the filling stage: the bytes before this have been given to it. */

    GMutex lock; /* Guards all below. */
    GCond turn;
    uint64_t ended_batches;
    bool has_failed;
    struct error failure;
};

/* The caller then opens the filling stage. */
void intake_init(struct intake *intake, struct copies *copies, commit_stage_fn *commit,
                 void *context);
/* Waits for the batches that are under way. */
void intake_close(struct intake *intake);
struct stage *intake_filling(struct intake *intake);

/* A batch's failure may be that of a later call. */
MUST_USE bool intake_receive(struct intake *intake, struct slice bytes, struct error *err);
/* Afterwards all has committed but what the filling stage holds, which may be anchored. */
MUST_USE bool intake_end(struct intake *intake, struct checksum *md5, struct error *err);
