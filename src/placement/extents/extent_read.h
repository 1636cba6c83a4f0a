/* extent_read.h reads the chunks that lie in extents, from this node's copy or else from another
 * holder's. It also loads whole stacks, for repack and for collection.
 *
 * Invariants: A read fails only after every holder has been tried. Damage that a read meets is
 * marked on the node that has it, so that repair fetches that copy again.
 *
 * Threads: One thread at a time may use a reader. */
#pragma once

#include "src/extent/stack_damage.h"
#include "src/extent/stack_decoder.h"
#include "src/placement/extents/extent_rows.h"
#include "src/placement/replicas.h"

/* Owns the bytes of the last chunk read, unless they were read into the caller's buffer. A zeroed
 * struct is ready for use. */
struct extent_reader {
    struct replicas *replicas;
    struct stack_place place;
    struct stack *stack; /* The header at `place`, once it is read. */
    struct stack_decoder decoder;
    GBytes *last;
    uint64_t source; /* The node that is being read. */
    bool is_open;
    int fd;
};

/* Frees all but the stack's header. */
void extent_reader_trim(struct extent_reader *reader);
void extent_reader_release(struct extent_reader *reader);

/* Returns whether the stack that was read last has this chunk too, as it often does. */
bool extent_reader_has(const struct extent_reader *reader, const struct sha256 *sha);
/* Fails with ERR_NO_QUORUM if a holder has not answered, and with ERR_CORRUPT if no holder has the
 * chunk intact. `target` is optional: a chunk of exactly that size may be read into it. */
MUST_USE bool extent_reader_read(struct replicas *replicas, struct extent_reader *reader,
                                 struct stack_place place, const struct sha256 *sha, char *target,
                                 size_t target_size, struct slice *out, struct error *err);

/* Reads only the header. It fails as extent_reader_read does. */
MUST_USE bool extent_read_header(struct replicas *replicas, struct stack_place place,
                                 struct stack **out, struct error *err);
/* Loads the first copy that is whole, or else the least damaged, which may be empty. It bypasses
 * the cache of layers, and fails only if no copy is whole and some holder could not be read. */
MUST_USE bool extent_load_stack(struct replicas *replicas, struct stack_place place,
                                struct stack_copy *out, struct error *err);

/* Remembers what the holders have said of one stack. A zeroed struct is ready for use. */
struct stack_survey {
    struct stack_place place;
    struct arena arena;
    struct stack_health health;
};

void stack_survey_release(struct stack_survey *survey);
/* Returns whether a node that is up holds the chunk in an extent, and knows of no damage to it. It
 * reads no chunk. */
bool stack_survey_finds(struct replicas *replicas, struct stack_survey *survey,
                        const struct sha256 *sha);
