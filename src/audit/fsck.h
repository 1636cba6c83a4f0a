/* fsck.h: checks that all which a node stores is whole, and agrees with the rest.
 * Invariants: Nothing else may use the node meanwhile. Damage does not end the check: whatever can
 *             still be read is looked at. Its memory does not grow with the store. */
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
    PROBLEM_KINDS
};

extern const char *const problem_kind_names[PROBLEM_KINDS];

/* The caller sets the first four fields, and zeroes the rest. */
struct fsck {
    const struct replicas *replicas;
    void (*report_problem)(enum problem_kind kind, const char *detail, void *context);
    damage_visitor *report_object;
    void *context;

    uint64_t versions; /* Those that were checked. */
    uint64_t chunks;
    uint64_t chunk_bytes;
    uint64_t damaged_chunks; /* Those that nothing references too, which are no problem. */

    struct snapshot *snapshot;
    struct sha_set undercounted; /* Collection could take them while they are referenced. */
};

void fsck_run(struct fsck *fsck);
void fsck_problem(const struct fsck *fsck, enum problem_kind kind, const char *format, ...)
    PRINTF(3, 4);

/* The parts of the check, a file for each. */
void fsck_check_rows(struct fsck *fsck);
void fsck_check_counts(struct fsck *fsck);
void fsck_check_objects(struct fsck *fsck);
