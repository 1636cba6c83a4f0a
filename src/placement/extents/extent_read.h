/* extent_read.h reads the chunks that lie in extents, from their data shard or else from the
 * others. It also loads whole stacks, for repack and for collection.
 *
 * Invariants: A read fails only after every shard has been tried. Damage that a read meets is
 * reported to the node that has it, so that repair rebuilds that shard.
 *
 * Threads: One thread at a time may use a reader. */
#pragma once

#include "src/extent/stack_copy.h"
#include "src/placement/extents/shard_gather.h"

/* Owns the bytes of the last chunk read, unless they were read into the caller's buffer. A zeroed
 * struct is ready for use. */
struct extent_reader {
    struct replicas *replicas;
    struct stack_place place;
    struct stack *stack; /* The header at `place`, once it is read. */
    struct stack_decoder decoder;
    GBytes *last;
    struct shard_sources *sources; /* Of the extent at `place`, once they are needed. */
    enum read_care care;
};

/* Frees all but the stack's header. */
void extent_reader_trim(struct extent_reader *reader);
void extent_reader_release(struct extent_reader *reader);

/* Returns whether the stack that was read last has this chunk too, as it often does. */
bool extent_reader_has(const struct extent_reader *reader, const struct sha256 *sha);
/* Fails with ERR_NO_QUORUM if a drive that may help is away, and else with ERR_CORRUPT if the
 * chunk cannot be had. `target` is optional: a chunk of exactly that size may be read into it. */
MUST_USE bool extent_reader_read(struct replicas *replicas, struct extent_reader *reader,
                                 struct stack_place place, const struct sha256 *sha, char *target,
                                 size_t target_size, struct slice *out, struct error *err);

/* Reads only the header. It fails as extent_reader_read does. */
MUST_USE bool extent_read_header(struct replicas *replicas, struct stack_place place,
                                 struct stack **out, struct error *err);
/* Loads as much of the stack as can be had, which may be nothing. It bypasses the cache of layers,
 * and fails only if the copy is not whole and a drive that may help is away. */
MUST_USE bool extent_load_stack(struct replicas *replicas, struct stack_place place,
                                struct stack_copy *out, struct error *err);
/* The same from these sources. Returns whether every block was verified. */
bool extent_load_stack_from(struct shard_sources *sources, struct stack_place place,
                            struct stack_copy *out);
