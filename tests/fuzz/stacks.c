/* The stacks in an extent, which come from the disk or from a peer. */
#include "src/base/hash/crc.h"
#include "src/chunk/chunker.h"
#include "src/extent/stack_decoder.h"
#include "tests/fuzz/fuzz.h"

enum {
    EXTENT_ID = 9
};

/* Gives the fields of a header their magic, their length and their CRC. */
static struct slice seal_header(struct slice fields, struct arena *arena) {
    GString *header = g_string_new(NULL);
    slice_append(header, STACK_MAGIC);
    codec_put_fixed(header, header->len + 4 + fields.len + 4, 4);
    slice_append(header, fields);
    char place[16] = {0};
    codec_store(place, EXTENT_ID, 8);
    uint32_t crc = crc_32c(0, slice_at(place, sizeof place));
    codec_put_fixed(header, crc_32c(crc, slice_of_string(header)), 4);
    return arena_take(arena, header);
}

static void check_limits(const struct stack *stack, struct arena *arena) {
    for (size_t i = 0; i < stack->chunk_count; i++) {
        const struct stack_chunk *chunk = &stack->chunks[i];
        g_assert(chunk->size > 0 && chunk->size <= STACKED_CHUNK_MAX &&
                 chunk->layer < stack->layer_count);
        g_assert(chunk_set_has(stack->layers[chunk->layer].chunks, i));
        g_assert(chunk->layer_offset + chunk->size <= LAYER_PLAIN_MAX);
    }
    struct stack_record row = stack_describe(stack, EXTENT_ID, 0);
    struct error err;
    bool is_readable = stack_record_decode(stack_record_encode(arena, &row), &row, &err);
    g_assert(is_readable);
}

/* As extent_file_read, it gives zeros for what is cut off. */
static bool read_padded(void *context, uint32_t offset, char *out, size_t len,
                        struct error *err G_GNUC_UNUSED) {
    struct slice found = slice_head(slice_skip(*(const struct slice *)context, offset), len);
    memset(mempcpy(out, found.ptr, found.len), 0, len - found.len);
    return true;
}

/* A chunk that decodes from memory is intact, has its size, and decodes the same from reads. */
static void decode_chunks(const struct stack *stack, struct slice bytes) {
    struct chunk_set intact = stack_intact_chunks(stack, bytes);
    struct chunk_set decoded = {0};
    AUTO_STACK_DECODER from_memory = {stack, .bytes = bytes};
    AUTO_STACK_DECODER from_reads = {stack, .read = read_padded, .context = &bytes};
    for (size_t position = 0; position < stack->chunk_count; position++) {
        struct slice chunk;
        struct slice again;
        struct error err;
        bool is_read = stack_decoder_chunk(&from_reads, position, &again, &err);
        if (!stack_decoder_chunk(&from_memory, position, &chunk, &err)) {
            g_assert(err.code == ERR_CORRUPT);
            continue;
        }
        g_assert(chunk.len == stack->chunks[position].size && is_read && slice_equal(chunk, again));
        chunk_set_add(&decoded, position);
    }
    g_assert(chunk_set_is_within(decoded, intact));
    g_assert(chunk_set_is_within(stack_verified_chunks(stack, bytes, intact), decoded));
}

#define SHA "0123456789abcdef0123456789abcdef"
#define CRC "\0\0\0\0"
#define ZSTD "\x28\xb5\x2f\xfd"
/* The fields of a stack with one chunk of 128 KiB, up to the length of its frame. */
#define ONE_LARGE_CHUNK "\0\x2f\x01\x01" SHA "\x81\x80\x20\x01\0\0\0\x01"

/* No mutation keeps the CRCs, so they are made right. The input is the length of a header's fields
 * in two bytes, those fields, and the frames. */
FUZZ_TARGET(stacks,
            /* A plain layer, and one that has it as its prefix. */
            SAMPLE("\0\x6b\x02\x02" SHA "\xb1\x01" SHA "\xcf\x01\x03"
                   "abcdefghijklmn"
                   "\x01\x01\0\0\0\x33" CRC "\x01\0\0\x01\x01\0\x01\x14" CRC
                   "The quick brown fox jumps over the lazy dog, twice." ZSTD
                   "\0\0\x5d\0\0\x28Tcat.\x01\0\x6c\xa9\x84"),
            /* A prefix that is gathered from two layers. */
            SAMPLE("\0\x87\x03\x03" SHA "\x0d" SHA "\x0f\0" SHA "\x0e\0"
                   "\x01\x02\0\0\0\x03" CRC "\x01\x01\0\0\0\x03" CRC
                   "\x01\0\0\x02\x01\0\x01\x0c" CRC "abcdef" ZSTD "\x20\x03\x19\0\0ghi"),
            /* A frame of the right size, one that states 2^62 bytes, one that asks for the largest
             * window, and one that goes on beyond its layer. */
            SAMPLE(ONE_LARGE_CHUNK "\x0a" CRC ZSTD "\0\x38\x03\0\x10x"),
            SAMPLE(ONE_LARGE_CHUNK "\x12" CRC ZSTD "\xc0\x38\0\0\0\0\0\0\0\x40\x03\0\x10x"),
            SAMPLE(ONE_LARGE_CHUNK "\x0a" CRC ZSTD "\0\xff\x03\0\x10x"),
            SAMPLE(ONE_LARGE_CHUNK "\x12" CRC ZSTD "\0\x38\x02\0\x10x\x02\0\x10y\x03\0\x10z")) {
    stack_unref(stack_parse(input, EXTENT_ID, 0));
    struct cursor cursor = {.rest = input};
    size_t fields_len = cursor_fixed(&cursor, 2);
    struct slice header = seal_header(slice_head(cursor.rest, fields_len), arena);
    struct slice joined = arena_join(arena, header, slice_skip(cursor.rest, fields_len));
    g_autofree char *exact = g_memdup2(joined.ptr, joined.len);
    struct slice bytes = slice_at(exact, joined.len);
    g_autoptr(chunk_stack_t) stack = stack_parse(bytes, EXTENT_ID, 0);
    if (!stack)
        return;
    check_limits(stack, arena);
    for (size_t i = 0; i < stack->layer_count; i++) {
        struct stack_layer *layer = &stack->layers[i];
        struct slice frame = slice_head(slice_skip(bytes, layer->frame_offset), layer->frame_len);
        layer->crc = stack_layer_crc(stack, layer, frame);
    }
    decode_chunks(stack, bytes);
}
