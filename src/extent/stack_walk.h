/* stack_walk.h finds the stacks in an extent's file by their headers alone, for when no row leads
 * to them. After a damaged header it searches for the next.
 *
 * Threads: One thread at a time may use a walk. */
#pragma once

#include "src/extent/extent_store.h"

/* A zeroed struct is closed. */
struct stack_walk {
    uint64_t extent;
    bool is_open;
    int fd;
    uint32_t size;
    uint32_t offset;
    char *window;
    bool has_gap; /* Some of the file belongs to no stack whose header can be read. */
};

MUST_USE bool stack_walk_open(struct stack_walk *walk, const struct extent_store *store,
                              uint64_t extent, struct error *err);
void stack_walk_close(struct stack_walk *walk);
#define AUTO_STACK_WALK AUTO(stack_walk_close) struct stack_walk

/* Returns the next header, which the caller unrefs, or NULL at the end. */
struct stack *stack_walk_next(struct stack_walk *walk, struct stack_place *place);
