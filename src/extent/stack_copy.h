/* stack_copy.h holds a whole stack as it was read, and says which of its chunks are intact.
 *
 * Threads: One thread at a time may use a copy. */
#pragma once

#include "src/extent/stack_decoder.h"

/* A zeroed struct is empty. */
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
/* Also decodes every layer, and checks each chunk by its SHA-256. */
void stack_copy_verify(struct stack_copy *copy);
bool stack_copy_is_whole(const struct stack_copy *copy);
bool stack_copy_has(const struct stack_copy *copy, const struct sha256 *sha);
