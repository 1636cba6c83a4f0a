/* fsck.h checks that everything a node stores is intact and consistent: its chunks and their index,
 * the metadata rows, the reference counts and the objects. It reports what it finds through the
 * caller's callbacks.
 *
 * Invariants: Damage does not end the check, which goes on to whatever can still be read. Its
 * memory does not grow with the store.
 *
 * Threads: The check runs on the caller's thread. Nothing else may use the node meanwhile. */
#pragma once

#include "src/chunk/sha_set.h"
#include "src/object/read/damaged_objects.h"

enum problem_kind {
    PROBLEM_LOG,
    PROBLEM_INDEX,
    PROBLEM_ROW,
    PROBLEM_COUNT,
    PROBLEM_QUEUE,
    PROBLEM_UNOWNED,
    PROBLEM_USAGE,
    PROBLEM_SHARD,
    PROBLEM_MIRROR,
    PROBLEM_KINDS
};

extern const char *const problem_kind_names[PROBLEM_KINDS];

/* The caller sets the first four fields, and zeroes the rest. */
struct fsck {
    struct replicas *replicas;
    void (*report_problem)(enum problem_kind kind, const char *detail, void *context);
    damage_visitor *report_object;
    void *context;

    uint64_t versions; /* The number of versions checked. */
    uint64_t chunks;
    uint64_t chunk_bytes;
    uint64_t damaged_chunks; /* Includes unreferenced chunks, whose damage harms nothing. */

    struct snapshot *snapshot;
    /* The chunks whose count is too low, so that collection could take them while they are
     * referenced. */
    struct sha_set undercounted;
};

void fsck_run(struct fsck *fsck);
void fsck_problem(const struct fsck *fsck, enum problem_kind kind, const char *format, ...)
    PRINTF(3, 4);

/* The parts of the check, which fsck_run calls. Each has a file of its own. */
void fsck_check_rows(struct fsck *fsck);
void fsck_check_counts(struct fsck *fsck);
void fsck_check_quotas(struct fsck *fsck);
void fsck_check_objects(struct fsck *fsck);
