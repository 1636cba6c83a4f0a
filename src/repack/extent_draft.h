/* extent_draft.h gathers stacks into the next extent of one bucket, and commits it: one transaction
 * adds the extent's row, points the stacks' rows at it, and gives the new chunks their homes.
 *
 * Invariants: A chunk is left out of a stack only if a snapshot shows that its count record names
 * another home, or is gone. The commit fails unless each stack still lies where that snapshot had
 * it, so no chunk can have come back meanwhile. A draft holds one extent in memory.
 *
 * Threads: One thread at a time may use a draft. */
#pragma once

#include "src/extent/stack_builder.h"
#include "src/extent/stack_copy.h"
#include "src/placement/extents/extent_rows.h"
#include "src/placement/replicas.h"

/* A small extent is merged with others of its bucket. One that is full of tiny stacks is not small,
 * since a merge would only give as many again. */
bool extent_is_small(uint64_t size, size_t stack_count);

/* A stack as it was found in one snapshot. A zeroed struct is empty. One that has a copy but no row
 * comes from outside the store, and the count records of its living chunks name no stack yet. */
struct old_stack {
    struct stack_row row;
    struct stack_copy copy;
    struct chunk_set alive;
};

void old_stack_release(struct old_stack *old);
#define AUTO_OLD_STACK AUTO(old_stack_release) struct old_stack
/* Leaves out->row.id at 0 if the stack has no row. The copy may be damaged, or empty. */
MUST_USE bool old_stack_load(struct replicas *replicas, uint64_t id, struct old_stack *out,
                             struct error *err);

struct extent_draft;

/* `written_bytes` is raised by the size of each extent that commits. */
struct extent_draft *extent_draft_new(struct replicas *replicas, uint64_t generation,
                                      counter_t *written_bytes);
/* What is not committed is forgotten. */
void extent_draft_free(struct extent_draft *draft);
typedef struct extent_draft extent_draft_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(extent_draft_t, extent_draft_free)

/* Makes every commit fail that would protect the stacks less than this layout does. */
void extent_draft_recode(struct extent_draft *draft, const struct shard_layout *replaced);

struct stack_change {
    const struct old_stack *old; /* NULL for a new stack. Its copy must be whole. */
    const struct stack_addition *additions;
    size_t addition_count;
    uint64_t from_stack; /* The stack that the additions' count records name, or 0. */
    /* If a new stack would save too little, its chunks stay in their packs. They must have their
     * sketches. */
    bool may_stay_in_packs;
};

/* Fails with ERR_CORRUPT if the stack cannot be built, and the draft is then as it was. */
MUST_USE bool extent_draft_add(struct extent_draft *draft, const struct stack_change *change,
                               struct error *err);
/* Records that a chunk stays in its pack, where a similar chunk can still find it. */
void extent_draft_pass_over(struct extent_draft *draft, const struct sha256 *sha,
                            const struct sketch *sketch);
/* Deletes the row of a stack in which nothing is alive. */
void extent_draft_remove(struct extent_draft *draft, const struct stack_row *stack);

/* A full draft must be committed before it takes more. */
bool extent_draft_is_full(const struct extent_draft *draft);
/* Leaves the draft empty, for the next extent. Fails with ERR_SOURCE_CHANGED if another node has
 * moved one of its stacks. */
MUST_USE bool extent_draft_commit(struct extent_draft *draft, struct error *err);
