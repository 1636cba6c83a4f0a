/* run.h holds what the threads of one running import share, decides when they try again, and stores
 * their checkpoints.
 *
 * Invariants: An outage of either side is waited out, and never counts as a failure of an object.
 * No checkpoint is stored once `stop` is set, since work that was cut short looks like a failure.
 *
 * Threads: Any thread may call these functions, each with a link of its own. Only one thread stores
 * checkpoints. */
#pragma once

#include "src/base/metrics.h"
#include "src/import/job/findings.h"
#include "src/import/job/job.h"
#include "src/object/crypto/cipher.h"
#include "src/remote/client.h"

enum {
    IMPORT_BUCKET_NAME_SIZE = 64,
    IMPORT_OBSTACLE_SIZE = 256,
};

struct import_run {
    const struct objects *objects;
    struct arena arena;
    struct import_job job; /* As it was when it was taken. */
    uint64_t origin;       /* Marks the ledger's rows as this source's. */
    atomic_bool stop;
    atomic_uint helpers; /* The threads that fetch further parts of large objects. */
    counter_t versions;  /* These are published as struct import_progress. */
    counter_t bytes;
    counter_t expected_versions;
    counter_t expected_bytes;
    counter_t pending_keys;
    atomic_bool hears_events;
    GMutex lock; /* Guards all below. */
    GCond key_freed;
    GTree *busy_keys;
    unsigned waiting_threads;
    char obstacle[IMPORT_OBSTACLE_SIZE];
};

/* A bucket that the import may write to. */
struct import_bucket {
    char name[IMPORT_BUCKET_NAME_SIZE];
    uint64_t generation;
    bool is_versioned; /* This and `has_lock` are about the source's bucket. */
    bool has_lock;
};

/* One thread's way to the source. */
struct import_link {
    struct import_run *run;
    struct remote_link remote;
};

/* Takes the job from any other runner. */
MUST_USE bool import_run_take(const struct objects *objects, const struct import_job *job,
                              struct import_run **out, struct error *err);
void import_run_free(struct import_run *run);
/* Returns a copy of `objects` whose changes the audit trail ascribes to the import. */
const struct objects *import_as_actor(const struct objects *objects, struct slice remote,
                                      struct arena *arena);
/* The obstacle is in the arena. */
struct import_progress import_run_progress(struct import_run *run, struct arena *arena);
/* Returns the first 8 bytes of the SHA-256, or 0 for an empty text. */
uint64_t import_hash(struct slice text);

struct import_link import_link_open(struct import_run *run);
void import_link_close(struct import_link *link);
#define AUTO_IMPORT_LINK AUTO(import_link_close) struct import_link

/* Zero it before the first try. */
struct import_retry {
    unsigned failures;
    unsigned waits;
};

/* Says whether to try again after this error, and sleeps first. */
bool import_retry(struct import_link *link, struct import_retry *retry, const struct error *err);
/* Sleeps, and returns false if the run is told to stop. */
bool import_rest(const struct import_run *run, uint64_t duration_ms);

/* The versions of one key are brought by one thread at a time, which keeps their order. Pass the
 * result to import_unlock_key. */
GBytes *import_lock_key(struct import_run *run, const struct import_bucket *bucket,
                        struct slice key);
void import_unlock_key(struct import_run *run, GBytes *held);

void import_add_totals(const struct import_run *run, struct decision *decision,
                       struct counters totals);
/* These two try until they succeed, and return false only if the run is to stop. */
MUST_USE bool import_run_edit(struct import_run *run, import_edit_fn *edit, void *context);
/* Adds the findings to the pass, and stores both with the checkpoint. */
MUST_USE bool import_run_save(struct import_run *run, struct import_pass *pass,
                              const struct import_checkpoint *checkpoint,
                              const struct findings *findings);
