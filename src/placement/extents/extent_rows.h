/* extent_rows.h follows the rows that lead from a chunk to its stack, and from an extent to the
 * stacks that still lie in it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "raft/state/rows.h"
#include "src/placement/replicas.h"

/* Sets out->place.extent to 0 if the chunk's count record names no stack. */
MUST_USE bool extent_locate(struct snapshot *snapshot, const struct sha256 *sha,
                            struct stack_record *out, struct error *err);

struct extent_row {
    uint64_t id; /* 0 if there is no such row. */
    struct extent_record record;
};

/* The record borrows from the arena. */
MUST_USE bool extent_row_get(struct snapshot *snapshot, uint64_t id, struct arena *arena,
                             struct extent_row *out, struct error *err);
/* Reads the row with the least id above `after`. */
MUST_USE bool extent_row_next(struct snapshot *snapshot, uint64_t after, struct arena *arena,
                              struct extent_row *out, struct error *err);
/* The same in the newest state. A long pass holds no snapshot in this way. It passes over a row
 * that cannot be decoded, which the scrub reports, so that one does not keep all others from
 * healing. */
MUST_USE bool extent_row_next_now(const struct replicas *replicas, uint64_t after,
                                  struct arena *arena, struct extent_row *out, struct error *err);

struct stack_row {
    uint64_t id;
    struct stack_record record;
};

/* Lists, as struct stack_row, the stacks that lie in the extent, in their order there. */
MUST_USE bool extent_row_list_stacks(struct snapshot *snapshot, const struct extent_row *extent,
                                     GArray **out, struct error *err);
/* Counts the chunks that are alive in the extent. It is at least 1, also if rows are unreadable. */
uint64_t extent_row_count_chunks(struct snapshot *snapshot, const struct extent_row *extent);

/* Returns whether this node comes first for the id among the members that are up. Work that one
 * node should do for all is shared out by this. */
bool extent_is_own(const struct replicas *replicas, const struct roster *roster, uint64_t id);
/* Returns whether the extent survives as many drives as are promised and all else that the drives
 * which are up allow, and this node suspects no damage that its row lacks. Only then may it take
 * the place of other copies, some of which may lie on drives that are away. */
bool extent_is_protected(struct replicas *replicas, const struct extent_row *extent);
