#include "src/extent/stack.h"

#include "src/base/codec.h"
#include "src/base/hash/crc.h"
#include "src/chunk/chunker.h"

enum {
    CRC_BYTES = 4,
    LEAD_BYTES = 8, /* The magic and the header's length. */
    /* These two are stored. */
    CHUNK_STARTS_BATCH = 1,
    CHUNK_IS_TOP = 2,
    CHUNK_FLAG_BITS = 2,
};

static struct stack *allocate(size_t chunks, size_t layers) {
    struct stack *stack = g_atomic_rc_box_new0(struct stack);
    stack->chunks = g_new0(struct stack_chunk, chunks);
    stack->layers = g_new0(struct stack_layer, layers);
    return stack;
}

struct stack *stack_new(void) {
    return allocate(STACK_CHUNKS_MAX, STACK_CHUNKS_MAX);
}

struct stack *stack_ref(const struct stack *stack) {
    return g_atomic_rc_box_acquire((struct stack *)stack);
}

static void free_arrays(void *data) {
    struct stack *stack = data;
    g_free(stack->chunks);
    g_free(stack->layers);
}

void stack_unref(const struct stack *stack) {
    if (stack)
        g_atomic_rc_box_release_full((struct stack *)stack, free_arrays);
}

size_t stack_find(const struct stack *stack, const struct sha256 *sha) {
    for (size_t position = stack->chunk_count; position-- > 0;)
        if (sha256_equal(&stack->chunks[position].sha, sha))
            return position;
    return STACK_CHUNKS_MAX;
}

struct chunk_set stack_all_chunks(const struct stack *stack) {
    struct chunk_set all = {0};
    for (size_t position = 0; position < stack->chunk_count; position++)
        chunk_set_add(&all, position);
    return all;
}

struct chunk_set stack_top_chunks(const struct stack *stack) {
    struct chunk_set top = {0};
    for (size_t position = 0; position < stack->chunk_count; position++)
        if (stack->chunks[position].is_top)
            chunk_set_add(&top, position);
    return top;
}

size_t stack_plain_bytes(const struct stack *stack, struct chunk_set chunks) {
    size_t bytes = 0;
    FOR_EACH_CHUNK(position, chunks) {
        bytes += stack->chunks[position].size;
    }
    return bytes;
}

static uint32_t extend_by_number(uint32_t crc, uint64_t number) {
    char bytes[sizeof number];
    codec_store(bytes, number, sizeof bytes);
    return crc_32c(crc, slice_at(bytes, sizeof bytes));
}

static uint32_t extend_by_chunks(uint32_t crc, const struct stack *stack, struct chunk_set chunks) {
    crc = extend_by_number(crc, chunk_set_count(chunks));
    FOR_EACH_CHUNK(position, chunks) {
        const struct stack_chunk *chunk = &stack->chunks[position];
        crc = extend_by_number(crc_32c(crc, sha256_slice(&chunk->sha)), chunk->size);
    }
    return crc;
}

uint32_t stack_layer_crc(const struct stack *stack, const struct stack_layer *layer,
                         struct slice frame) {
    uint32_t crc = extend_by_number(0, layer->kind);
    crc = extend_by_chunks(crc, stack, layer->chunks);
    crc = extend_by_chunks(crc, stack, layer->prefix);
    return crc_32c(crc, frame);
}

static uint32_t estimate_similarity_saving(const struct stack *stack) {
    uint64_t plain[2] = {0};
    uint64_t stored[2] = {0};
    for (const struct stack_layer *layer = stack->layers;
         layer < stack->layers + stack->layer_count; layer++) {
        bool has_prefix = chunk_set_count(layer->prefix) > 0;
        plain[has_prefix] += stack_plain_bytes(stack, layer->chunks);
        stored[has_prefix] += layer->frame_len;
    }
    uint64_t alone = plain[true] * stored[false] / MAX(plain[false], 1);
    return (uint32_t)(alone - MIN(stored[true], alone));
}

struct stack_record stack_describe(const struct stack *stack, uint64_t extent_id, uint32_t offset) {
    struct chunk_set top = stack_top_chunks(stack);
    struct stack_record record = {
        .place = {extent_id, offset, stack->header_len, stack->len},
        .chunks = (uint32_t)stack->chunk_count,
        .plain_bytes = (uint32_t)stack_plain_bytes(stack, stack_all_chunks(stack)),
        .top_chunks = (uint32_t)chunk_set_count(top),
        .top_bytes = stack->header_len,
        .similarity_saving = estimate_similarity_saving(stack),
    };
    for (size_t i = 0; i < stack->layer_count; i++)
        if (chunk_set_is_within(stack->layers[i].chunks, top))
            record.top_bytes += stack->layers[i].frame_len;
    return record;
}

static uint32_t header_crc(struct slice header, uint64_t extent_id, uint64_t offset) {
    return crc_32c(extend_by_number(extend_by_number(0, extent_id), offset), header);
}

/* A set is stored as runs, since the chunks of a batch are neighbours. */
static void put_set(GString *out, struct chunk_set set) {
    for (size_t end = 0, first; (first = chunk_set_next(set, end)) < STACK_CHUNKS_MAX;) {
        size_t gap = first - end;
        for (end = first; end < STACK_CHUNKS_MAX && chunk_set_has(set, end);)
            end++;
        codec_put_varint(out, end - first);
        codec_put_varint(out, gap);
    }
    codec_put_varint(out, 0);
}

static struct chunk_set take_set(struct cursor *cursor, size_t chunk_count) {
    struct chunk_set set = {0};
    for (size_t end = 0, len; (len = cursor_at_most(cursor, chunk_count - end));) {
        end += cursor_at_most(cursor, chunk_count - end - len);
        for (; len; len--)
            chunk_set_add(&set, end++);
    }
    return set;
}

void stack_put_header(GString *extent, uint64_t extent_id, const struct stack *stack) {
    size_t offset = extent->len;
    slice_append(extent, STACK_MAGIC);
    codec_put_fixed(extent, 0, 4);
    codec_put_varint(extent, stack->chunk_count);
    codec_put_varint(extent, stack->layer_count);
    for (size_t i = 0; i < stack->chunk_count; i++) {
        const struct stack_chunk *chunk = &stack->chunks[i];
        slice_append(extent, sha256_slice(&chunk->sha));
        codec_put_varint(extent, chunk->size << CHUNK_FLAG_BITS |
                                     (chunk->starts_batch ? CHUNK_STARTS_BATCH : 0) |
                                     (chunk->is_top ? CHUNK_IS_TOP : 0));
        if (chunk->is_top)
            sketch_put(extent, &chunk->sketch);
    }
    for (size_t i = 0; i < stack->layer_count; i++) {
        const struct stack_layer *layer = &stack->layers[i];
        put_set(extent, layer->chunks);
        put_set(extent, layer->prefix);
        codec_put_varint(extent, layer->kind);
        codec_put_varint(extent, layer->frame_len);
        codec_put_fixed(extent, layer->crc, CRC_BYTES);
    }
    codec_store(extent->str + offset + STACK_MAGIC.len, extent->len - offset + CRC_BYTES, 4);
    struct slice header = slice_skip(slice_of_string(extent), offset);
    codec_put_fixed(extent, header_crc(header, extent_id, offset), CRC_BYTES);
}

static void take_chunk(struct cursor *cursor, struct stack_chunk *out) {
    cursor_copy(cursor, out->sha.bytes, sizeof out->sha.bytes);
    uint64_t word = cursor_at_most(cursor, ((STACKED_CHUNK_MAX + 1) << CHUNK_FLAG_BITS) - 1);
    out->size = (uint32_t)(word >> CHUNK_FLAG_BITS);
    out->starts_batch = word & CHUNK_STARTS_BATCH;
    out->is_top = word & CHUNK_IS_TOP;
    if (out->is_top)
        out->sketch = sketch_take(cursor);
    cursor->failed |= out->size == 0;
}

/* `above` holds the chunks of the earlier layers, and gets this layer's. */
static void take_layer(struct cursor *cursor, struct stack *stack, size_t index,
                       struct chunk_set *above) {
    struct stack_layer *layer = &stack->layers[index];
    layer->chunks = take_set(cursor, stack->chunk_count);
    layer->prefix = take_set(cursor, stack->chunk_count);
    layer->kind = cursor_at_most(cursor, LAYER_ZSTD);
    layer->frame_len = (uint32_t)cursor_at_most(cursor, LAYER_PLAIN_MAX);
    layer->crc = (uint32_t)cursor_fixed(cursor, CRC_BYTES);
    layer->frame_offset = stack->len;
    stack->len += layer->frame_len;
    cursor->failed |= !chunk_set_is_within(layer->prefix, *above) ||
                      stack_plain_bytes(stack, layer->prefix) > LAYER_PLAIN_MAX;
    uint32_t plain_len = 0;
    FOR_EACH_CHUNK(position, layer->chunks) {
        cursor->failed |= chunk_set_has(*above, position);
        chunk_set_add(above, position);
        stack->chunks[position].layer = (uint16_t)index;
        stack->chunks[position].layer_offset = plain_len;
        plain_len += stack->chunks[position].size;
    }
    cursor->failed |= plain_len == 0 || plain_len > LAYER_PLAIN_MAX;
    if (layer->kind == LAYER_PLAIN)
        cursor->failed |= layer->frame_len != plain_len || chunk_set_count(layer->prefix);
}

/* Returns the header without its CRC, or an absent slice if it fails that. */
static struct slice check_header(struct slice bytes, uint64_t extent_id, uint32_t offset) {
    struct cursor lead = {.rest = bytes};
    struct slice magic = cursor_raw(&lead, STACK_MAGIC.len);
    size_t len = cursor_fixed(&lead, 4);
    if (!slice_equal(magic, STACK_MAGIC) || len < LEAD_BYTES + CRC_BYTES ||
        len > MIN(bytes.len, STACK_HEADER_MAX))
        return NO_SLICE;
    struct slice header = slice_head(bytes, len - CRC_BYTES);
    struct cursor crc = {.rest = slice_skip(bytes, header.len)};
    return cursor_fixed(&crc, CRC_BYTES) == header_crc(header, extent_id, offset) ? header
                                                                                  : NO_SLICE;
}

struct stack *stack_parse(struct slice bytes, uint64_t extent_id, uint32_t offset) {
    struct slice header = check_header(bytes, extent_id, offset);
    if (!header.ptr)
        return NULL;
    struct cursor cursor = {.rest = slice_skip(header, LEAD_BYTES)};
    size_t chunk_count = cursor_at_most(&cursor, STACK_CHUNKS_MAX);
    size_t layer_count = cursor_at_most(&cursor, chunk_count);
    g_autoptr(chunk_stack_t) stack = allocate(chunk_count, layer_count);
    stack->chunk_count = chunk_count;
    stack->layer_count = layer_count;
    stack->header_len = (uint32_t)(header.len + CRC_BYTES);
    stack->len = stack->header_len;
    for (size_t i = 0; i < chunk_count; i++)
        take_chunk(&cursor, &stack->chunks[i]);
    struct chunk_set layered = {0};
    for (size_t i = 0; i < layer_count; i++)
        take_layer(&cursor, stack, i, &layered);
    bool is_valid = cursor_done(&cursor) && chunk_count &&
                    chunk_set_count(layered) == chunk_count && stack->len <= STACK_STORED_MAX &&
                    stack_plain_bytes(stack, layered) <= STACK_PLAIN_MAX &&
                    stack_plain_bytes(stack, stack_top_chunks(stack)) <= LAYER_PLAIN_MAX;
    return is_valid ? g_steal_pointer(&stack) : NULL;
}
