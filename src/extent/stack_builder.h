/* stack_builder.h writes a stack at the end of an extent's body. The stack has the chunks that stay
 * from an older form of it, and new chunks on top of those.
 *
 * Invariants: A layer whose chunks and prefix stay the same is copied with its CRC, and never
 * compressed again. Before a build succeeds, the written bytes are parsed again, every layer is
 * checked by its CRC, and each chunk of a layer that was not copied is decoded and checked by its
 * SHA-256.
 *
 * Threads: One thread at a time may use a builder. */
#pragma once

#include "src/chunk/compress.h"
#include "src/extent/stack.h"

struct stack_addition {
    struct sha256 sha;
    struct slice bytes;
    bool starts_batch;
    const struct sketch *sketch; /* NULL if it is not known yet. */
};

/* What stays and what is added must together keep STACK_CHUNKS_MAX and STACK_PLAIN_MAX, and must
 * not be empty. */
struct stack_recipe {
    const struct stack *old; /* NULL for a new stack. */
    struct slice old_bytes;
    struct chunk_set kept;
    const struct stack_addition *additions;
    size_t addition_count;
};

/* Keeps zstd's memory from one stack to the next. A zeroed struct is ready for use. */
struct stack_builder {
    struct compressor *compressor;
    GString *frames;
};

void stack_builder_release(struct stack_builder *builder);

/* Sets *out to the stack as it was parsed back. After a failure the extent is as it was. */
MUST_USE bool stack_builder_build(struct stack_builder *builder, const struct stack_recipe *recipe,
                                  uint64_t extent_id, GString *extent, struct stack **out,
                                  struct error *err);
