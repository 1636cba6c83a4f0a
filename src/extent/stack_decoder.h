/* stack_decoder.h turns a stack's frames back into chunks. It reads and decodes only the layers
 * that the wanted chunk depends on.
 *
 * Invariants: A frame is checked by its CRC before zstd sees it, and must decode to exactly the
 * size that the header states, which is at most LAYER_PLAIN_MAX.
 *
 * Threads: One thread at a time may use a decoder. */
#pragma once

#include "src/extent/stack.h"

/* Fills `out` with the stack's bytes from `offset` on. */
typedef bool stack_read_fn(void *context, uint32_t offset, char *out, size_t len,
                           struct error *err);

/* The caller sets `stack`, and either `bytes` or `read`. The rest starts as zeros. */
struct stack_decoder {
    const struct stack *stack;
    struct slice bytes; /* The whole stack, with its header. */
    stack_read_fn *read;
    void *context;
    /* NULL, or for each position the chunk's bytes if they are known from elsewhere. They stand in
     * for a damaged layer, so that the layers below it can still be decoded. */
    const struct slice *known;
    GBytes **layers; /* The plain bytes of the layers that are decoded. */
};

/* Frees the decoded layers. The decoder can be used again. */
void stack_decoder_trim(struct stack_decoder *decoder);
#define AUTO_STACK_DECODER AUTO(stack_decoder_trim) struct stack_decoder

/* Returns the memory that the decoded layers take. */
size_t stack_decoder_bytes(const struct stack_decoder *decoder);
/* *out is valid until the decoder is trimmed. Fails with ERR_CORRUPT if a layer is damaged. */
MUST_USE bool stack_decoder_chunk(struct stack_decoder *decoder, size_t position, struct slice *out,
                                  struct error *err);
/* Checks a layer's frame by its CRC, without decoding it. */
bool stack_layer_is_intact(const struct stack *stack, size_t layer, struct slice stack_bytes);
/* Returns the chunks whose layers, and all that those depend on, pass their CRCs. */
struct chunk_set stack_intact_chunks(const struct stack *stack, struct slice stack_bytes);
/* Decodes the chunks, and returns those of them that match their SHA-256. */
struct chunk_set stack_verified_chunks(const struct stack *stack, struct slice stack_bytes,
                                       struct chunk_set chunks);
