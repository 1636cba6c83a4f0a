/* extent_rows.h follows the rows that lead from a chunk to its stack, and from an extent to the
 * stacks that still lie in it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "raft/state/rows.h"
#include "src/placement/placement.h"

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

struct stack_row {
    uint64_t id;
    struct stack_record record;
};

/* Lists, as struct stack_row, the stacks that lie in the extent, in their order there. */
MUST_USE bool extent_row_list_stacks(struct snapshot *snapshot, const struct extent_row *extent,
                                     GArray **out, struct error *err);
/* Counts the chunks that are alive in the extent. It is at least 1, also if rows are unreadable. */
uint64_t extent_row_count_chunks(struct snapshot *snapshot, const struct extent_row *extent);

/* Ranks the members for an id, as placement_rank does for a chunk. */
void extent_rank(const struct roster *roster, uint64_t id, struct ranking *out);
/* The members that should hold the extent, and those that its row names. */
member_mask extent_owners(const struct roster *roster, uint64_t id);
member_mask extent_holders(const struct roster *roster, const struct extent_record *record);
