#include "src/extent/stack_decoder.h"

#include "src/chunk/chunk.h"
#include "src/chunk/compress.h"

enum {
    /* Frames that lie closer together than this are fetched in one read. */
    READ_GAP_MAX = 32 * KIB
};

void stack_decoder_trim(struct stack_decoder *decoder) {
    for (size_t i = 0; decoder->layers && i < decoder->stack->layer_count; i++)
        g_clear_pointer(&decoder->layers[i], g_bytes_unref);
    g_clear_pointer(&decoder->layers, g_free);
}

size_t stack_decoder_bytes(const struct stack_decoder *decoder) {
    size_t bytes = 0;
    for (size_t i = 0; decoder->layers && i < decoder->stack->layer_count; i++)
        bytes += decoder->layers[i] ? g_bytes_get_size(decoder->layers[i]) : 0;
    return bytes;
}

/* Returns an absent slice if the chunk's layer is not decoded yet. */
static struct slice find_chunk(const struct stack_decoder *decoder, size_t position) {
    const struct stack_chunk *chunk = &decoder->stack->chunks[position];
    if (decoder->known && decoder->known[position].ptr)
        return decoder->known[position];
    if (!decoder->layers[chunk->layer])
        return NO_SLICE;
    return slice_head(
        slice_skip(slice_of_bytes(decoder->layers[chunk->layer]), chunk->layer_offset),
        chunk->size);
}

/* Returns the layers that must be decoded to get the chunk. A stack has no more layers than chunks,
 * so a chunk_set can hold them. */
static struct chunk_set find_needed_layers(const struct stack_decoder *decoder, size_t position) {
    const struct stack *stack = decoder->stack;
    struct chunk_set needed = {0};
    chunk_set_add(&needed, stack->chunks[position].layer);
    for (size_t layer = stack->chunks[position].layer; layer > 0; layer--) {
        if (!chunk_set_has(needed, layer))
            continue;
        FOR_EACH_CHUNK(used, stack->layers[layer].prefix) {
            if (!find_chunk(decoder, used).ptr)
                chunk_set_add(&needed, stack->chunks[used].layer);
        }
    }
    return needed;
}

/* The chunks are copied into *copy only if they do not follow each other in memory. */
static struct slice gather_prefix(const struct stack_decoder *decoder, struct chunk_set prefix,
                                  char **copy) {
    struct slice joined = NO_SLICE;
    bool is_adjacent = true;
    FOR_EACH_CHUNK(position, prefix) {
        struct slice chunk = find_chunk(decoder, position);
        is_adjacent &= !joined.ptr || (uintptr_t)joined.ptr + joined.len == (uintptr_t)chunk.ptr;
        joined = slice_at(joined.ptr ? joined.ptr : chunk.ptr, joined.len + chunk.len);
    }
    if (is_adjacent)
        return joined;
    char *end = *copy = g_malloc(joined.len);
    FOR_EACH_CHUNK(position, prefix) {
        struct slice chunk = find_chunk(decoder, position);
        end = mempcpy(end, chunk.ptr, chunk.len);
    }
    return slice_at(*copy, joined.len);
}

static bool decode_layer(struct stack_decoder *decoder, size_t index, struct slice frame,
                         struct error *err) {
    const struct stack_layer *layer = &decoder->stack->layers[index];
    if (frame.len != layer->frame_len ||
        stack_layer_crc(decoder->stack, layer, frame) != layer->crc)
        return error_set(err, ERR_CORRUPT, "layer %zu is damaged", index);
    if (layer->kind == LAYER_PLAIN) {
        decoder->layers[index] = g_bytes_new(frame.ptr, frame.len);
        return true;
    }
    g_autofree char *copy = NULL;
    struct slice prefix = gather_prefix(decoder, layer->prefix, &copy);
    size_t len = stack_plain_bytes(decoder->stack, layer->chunks);
    g_autofree char *plain = g_malloc(len);
    if (!decompress_with_prefix(frame, prefix, plain, len))
        return error_set(err, ERR_CORRUPT, "layer %zu does not decompress", index);
    decoder->layers[index] = g_bytes_new_take(g_steal_pointer(&plain), len);
    return true;
}

static uint32_t frame_end(const struct stack *stack, size_t layer) {
    return stack->layers[layer].frame_offset + stack->layers[layer].frame_len;
}

/* Decodes the needed layers from *first on that one read covers, and advances *first past them. */
static bool decode_nearby(struct stack_decoder *decoder, struct chunk_set needed, size_t *first,
                          struct error *err) {
    const struct stack *stack = decoder->stack;
    size_t last = *first;
    for (size_t next; (next = chunk_set_next(needed, last + 1)) < STACK_CHUNKS_MAX; last = next)
        if (stack->layers[next].frame_offset - frame_end(stack, last) > READ_GAP_MAX)
            break;
    uint32_t start = stack->layers[*first].frame_offset;
    size_t len = frame_end(stack, last) - start;
    g_autofree char *buffer = decoder->read ? g_malloc(len + 1) : NULL;
    if (decoder->read && !decoder->read(decoder->context, start, buffer, len, err))
        return false;
    struct slice frames = buffer ? slice_at(buffer, len) : slice_skip(decoder->bytes, start);
    for (; *first <= last; *first = chunk_set_next(needed, *first + 1)) {
        const struct stack_layer *layer = &stack->layers[*first];
        struct slice frame =
            slice_head(slice_skip(frames, layer->frame_offset - start), layer->frame_len);
        if (!decode_layer(decoder, *first, frame, err))
            return false;
    }
    return true;
}

bool stack_decoder_chunk(struct stack_decoder *decoder, size_t position, struct slice *out,
                         struct error *err) {
    if (!decoder->layers)
        decoder->layers = g_new0(GBytes *, decoder->stack->layer_count);
    *out = find_chunk(decoder, position);
    if (out->ptr)
        return true;
    struct chunk_set needed = find_needed_layers(decoder, position);
    for (size_t layer = chunk_set_next(needed, 0); layer < STACK_CHUNKS_MAX;)
        if (!decode_nearby(decoder, needed, &layer, err))
            return false;
    *out = find_chunk(decoder, position);
    return true;
}

bool stack_layer_is_intact(const struct stack *stack, size_t index, struct slice stack_bytes) {
    const struct stack_layer *layer = &stack->layers[index];
    struct slice frame = slice_head(slice_skip(stack_bytes, layer->frame_offset), layer->frame_len);
    return frame.len == layer->frame_len && stack_layer_crc(stack, layer, frame) == layer->crc;
}

struct chunk_set stack_intact_chunks(const struct stack *stack, struct slice stack_bytes) {
    struct chunk_set intact = {0};
    for (size_t i = 0; i < stack->layer_count; i++) {
        if (!chunk_set_is_within(stack->layers[i].prefix, intact) ||
            !stack_layer_is_intact(stack, i, stack_bytes))
            continue;
        FOR_EACH_CHUNK(position, stack->layers[i].chunks) {
            chunk_set_add(&intact, position);
        }
    }
    return intact;
}

struct chunk_set stack_verified_chunks(const struct stack *stack, struct slice stack_bytes,
                                       struct chunk_set chunks) {
    AUTO_STACK_DECODER decoder = {stack, .bytes = stack_bytes};
    g_autofree struct chunk *decoded = g_new0(struct chunk, stack->chunk_count);
    size_t count = 0;
    struct error ignored;
    FOR_EACH_CHUNK(position, chunks) {
        struct slice *bytes = &decoded[count++].bytes;
        if (!stack_decoder_chunk(&decoder, position, bytes, &ignored))
            *bytes = NO_SLICE;
    }
    chunks_hash(decoded, count);
    struct chunk_set verified = {0};
    const struct chunk *next = decoded;
    FOR_EACH_CHUNK(position, chunks) {
        if (next->bytes.ptr && sha256_equal(&next->sha, &stack->chunks[position].sha))
            chunk_set_add(&verified, position);
        next++;
    }
    return verified;
}
