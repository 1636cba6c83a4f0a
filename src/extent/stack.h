/* stack.h defines a stack, which holds one stretch of a file across its versions, and encodes its
 * header. The header lists the chunks, oldest first, and the layers, top first. The layers' frames
 * follow it in that order.
 *
 * Invariants: Every chunk is in one layer. A layer's prefix is made of chunks in earlier layers, so
 * a stack needs nothing outside itself. A parsed stack keeps every limit below, so no size in it
 * needs another check. The header's CRC covers its place, so a user's copy of an extent is never
 * taken for stacks.
 *
 * Threads: A parsed stack is never changed, so any thread may read it. */
#pragma once

#include "src/chunk/chunker.h"
#include "src/extent/chunk_set.h"
#include "src/extent/sketch.h"

#define STACK_MAGIC SLICE("TSK\x01")

enum {
    /* The most plain bytes in a layer, and in its prefix. */
    LAYER_PLAIN_MAX = MIB,
    STACKED_CHUNK_MAX = CHUNK_MAX + KIB, /* An encrypted chunk is a little longer. */
    STACK_HEADER_MAX = 120 * KIB,
};

struct stack_chunk {
    struct sha256 sha;
    uint32_t size;
    /* Chunks that came together, from one version, are a batch. This marks the first of each. */
    bool starts_batch;
    bool is_top;          /* No newer chunk has taken its place. */
    struct sketch sketch; /* Stored only for a top chunk. */
    uint16_t layer;
    uint32_t layer_offset; /* Where its bytes lie in the layer's plain bytes. */
};

/* These numbers are stored. */
enum layer_kind {
    LAYER_PLAIN = 0,
    LAYER_ZSTD = 1,
};

struct stack_layer {
    struct chunk_set chunks;
    struct chunk_set prefix;
    enum layer_kind kind;
    uint32_t frame_len;
    uint32_t crc;          /* See stack_layer_crc. */
    uint32_t frame_offset; /* From the start of the stack. */
};

struct stack {
    size_t chunk_count;
    size_t layer_count;
    struct stack_chunk *chunks;
    struct stack_layer *layers;
    uint32_t header_len;
    uint32_t len;
};

/* Returns an empty stack that has room for the most chunks and layers. */
struct stack *stack_new(void);
struct stack *stack_ref(const struct stack *stack);
/* Accepts NULL. */
void stack_unref(const struct stack *stack);
typedef struct stack chunk_stack_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(chunk_stack_t, stack_unref)

/* Returns the chunk's position, or STACK_CHUNKS_MAX if the stack lacks it. */
size_t stack_find(const struct stack *stack, const struct sha256 *sha);
struct chunk_set stack_all_chunks(const struct stack *stack);
struct chunk_set stack_top_chunks(const struct stack *stack);
size_t stack_plain_bytes(const struct stack *stack, struct chunk_set chunks);
/* The CRC covers the frame, and the names and sizes of the layer's chunks and of its prefix. A
 * layer that is copied with its CRC therefore decodes to the same chunks wherever the CRC holds. */
uint32_t stack_layer_crc(const struct stack *stack, const struct stack_layer *layer,
                         struct slice frame);
/* Returns the row of a parsed stack that lies at that place, and has no dead chunk. */
struct stack_record stack_describe(const struct stack *stack, uint64_t extent_id, uint32_t offset);

/* Appends the header of a stack that is to lie at the end of `extent`, the body of that extent. It
 * ignores the fields that parsing works out: the offsets, the lengths and each chunk's layer. */
void stack_put_header(GString *extent, uint64_t extent_id, const struct stack *stack);
/* Parses the header at the start of `bytes`, which were read from that extent and offset. Returns
 * NULL if it is damaged. */
struct stack *stack_parse(struct slice bytes, uint64_t extent_id, uint32_t offset);
