/* stack_damage.h checks this node's copy of a stack, and remembers what it has found damaged. A
 * mark is a row of the local index that lists the stack's chunks which can still be read.
 *
 * Invariants: Marking deletes nothing. A mark is cleared if the stack is later found intact, or its
 * file is replaced. Losing a mark only means that the damage must be found again.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/extent/extent_store.h"

/* One node's copy of a whole stack. A zeroed struct is empty. */
struct stack_copy {
    char *buffer;
    struct slice bytes;
    struct stack *stack; /* NULL if the header is damaged. */
    struct chunk_set intact;
};

void stack_copy_release(struct stack_copy *copy);
#define AUTO_STACK_COPY AUTO(stack_copy_release) struct stack_copy

/* Takes ownership of `buffer`, which holds what was read from `place`, and checks its CRCs. */
void stack_copy_take(struct stack_copy *copy, struct stack_place place, char *buffer);
bool stack_copy_is_whole(const struct stack_copy *copy);

enum stack_check {
    CHECK_CRCS,
    /* Also decodes every layer, and checks each chunk's SHA-256. */
    CHECK_THOROUGHLY,
};

/* Reads this node's copy, and sets or clears its mark. Damage does not make the call fail, but a
 * missing file does, with ERR_CORRUPT. */
MUST_USE bool stack_damage_check(struct extent_store *store, struct stack_place place,
                                 enum stack_check check, struct stack_copy *out, struct error *err);
/* Reads the whole file from the disk, and marks it if it is not what the row describes. */
bool stack_damage_check_extent(struct extent_store *store, uint64_t id,
                               const struct extent_record *record);

/* What is known of a copy without reading it. */
struct stack_health {
    bool is_whole;
    struct slice intact_shas; /* If it is not whole, the chunks that can be read. */
};

/* A stack that lies beyond the end of its file is checked first. */
struct stack_health stack_damage_lookup(struct extent_store *store, struct stack_place place,
                                        struct arena *arena);
bool stack_health_has(struct stack_health health, const struct sha256 *sha);

/* Returns whether the file has the right size and no mark. */
bool stack_damage_is_unknown(struct extent_store *store, uint64_t id,
                             const struct extent_record *record);
MUST_USE bool stack_damage_forget(struct extent_store *store, uint64_t id, struct error *err);
