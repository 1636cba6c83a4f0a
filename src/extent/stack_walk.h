/* stack_walk.h finds the stacks in an extent by their headers alone, for when no row leads to them.
 * After a damaged header it searches for the next.
 *
 * Threads: One thread at a time may use a walk. */
#pragma once

#include "src/extent/stack.h"

/* Fills `out` with the extent's bytes from `offset` on, or with zeros where it cannot. */
typedef void extent_bytes_fn(void *context, uint32_t offset, char *out, size_t len);

/* The caller sets the first four fields and zeroes the rest, or calls stack_walk_open_file. */
struct stack_walk {
    uint64_t extent;
    uint32_t size;
    extent_bytes_fn *read;
    void *context;

    bool has_file;
    int fd;
    uint32_t offset;
    char *window;
    bool has_gap; /* Some of the extent belongs to no stack whose header can be read. */
};

/* For an extent that is one file, in a folder that no node uses. The walk must not move. */
MUST_USE bool stack_walk_open_file(struct stack_walk *walk, const char *folder, uint64_t extent,
                                   struct error *err);
void stack_walk_close(struct stack_walk *walk);
#define AUTO_STACK_WALK AUTO(stack_walk_close) struct stack_walk
/* Returns the next header, which the caller unrefs, or NULL at the end. */
struct stack *stack_walk_next(struct stack_walk *walk, struct stack_place *place);
