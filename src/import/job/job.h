/* job.h orders, stops and reads imports. An import is a replicated row, which the leader carries
 * out, so any node may be asked.
 *
 * Invariants: A remote has at most one import. Once another run is ordered, or another runner has
 * taken the job, the former runner can change the row no more.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/remote/import_record.h"
#include "raft/transact.h"
#include "src/remote/remote.h"

enum {
    IMPORTS_RUNNING_MAX = 4
};

struct import_job {
    struct slice name; /* The remote's. */
    bool is_orphan;    /* Its remote was removed, so its rows are to be cleared. */
    struct remote remote;
    struct import_record record;
    struct counters totals;
};

struct import_order {
    struct slice remote;
    struct slice buckets;
    bool follows;
    bool deletes;
    /* The result. */
    uint64_t run;
    bool was_running; /* With the same options, so it just goes on. */
};

MUST_USE bool import_order(const struct objects *objects, struct import_order *order,
                           struct error *err);
/* Asks the leader to stop the import. Does nothing if it has ended. */
MUST_USE bool import_order_stop(const struct objects *objects, struct slice remote,
                                struct error *err);

bool import_is_active(const struct import_record *record);
/* Whether --buckets names this one. */
bool import_names_bucket(const struct import_record *record, struct slice bucket);
/* Returns the pass that a report is about. Only its notes and later ones are kept. */
const struct import_pass *import_reported_pass(const struct import_record *record);

/* Fails if the remote has had no import. */
MUST_USE bool import_find_job(struct snapshot *snapshot, struct slice remote, struct arena *arena,
                              struct import_job *out, struct error *err);
/* Appends a struct import_job for each, orphans included. Their slices are in the arena. */
MUST_USE bool import_list(struct snapshot *snapshot, struct arena *arena, GArray *out,
                          struct error *err);

typedef void import_edit_fn(struct decision *decision, struct import_record *record, void *context);
/* Fails with ERR_PRECONDITION unless the job is active, and has the run and the runner of `job`. */
MUST_USE bool import_edit(const struct objects *objects, const struct import_job *job,
                          import_edit_fn *edit, void *context, struct error *err);
/* Deletes the notes of all passes before this one, a page at a time. */
MUST_USE bool import_trim_notes(const struct objects *objects, struct slice remote, uint64_t pass,
                                const atomic_bool *stop, struct error *err);
/* Deletes all rows of an import whose remote was removed. */
MUST_USE bool import_clear_orphan(const struct objects *objects, struct slice remote,
                                  const atomic_bool *stop, struct error *err);
