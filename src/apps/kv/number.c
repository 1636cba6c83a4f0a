#include "src/apps/kv/number.h"

#define V8_HEADER SLICE("\xff\x0f")

enum {
    TAG_VERSION = 0xff,
    TAG_INT32 = 'I',
    TAG_UINT32 = 'U',
    TAG_DOUBLE = 'N',
    TAG_BIGINT = 'Z',
    WORD_BYTES = 8,
};

union double_bits {
    double real;
    uint64_t bits;
};

void kv_number_release(struct kv_number *number) {
    g_clear_pointer(&number->big, BN_free);
}

static uint64_t take_le64(struct cursor *cursor) {
    return GUINT64_SWAP_LE_BE(cursor_fixed(cursor, WORD_BYTES));
}

static void put_le64(GString *out, uint64_t value) {
    codec_put_fixed(out, GUINT64_SWAP_LE_BE(value), WORD_BYTES);
}

static struct kv_number of_double(double real) {
    return (struct kv_number){NUMBER_DOUBLE, .real = real};
}

/* The lowest bit of the length is the sign. */
static struct kv_number take_bigint(struct cursor *cursor) {
    uint64_t head = cursor_varint(cursor);
    struct slice magnitude = cursor_raw(cursor, head / 2);
    struct kv_number number = {NUMBER_BIGINT, .big = BN_lebin2bn((const uint8_t *)magnitude.ptr,
                                                                 (int)magnitude.len, NULL)};
    BN_set_negative(number.big, (int)(head % 2));
    return number;
}

static struct kv_number take_v8(struct cursor *cursor) {
    cursor->failed |= cursor_fixed(cursor, 1) != TAG_VERSION;
    cursor_varint(cursor);
    switch (cursor_fixed(cursor, 1)) {
    case TAG_INT32: {
        uint64_t zigzag = cursor_at_most(cursor, UINT32_MAX);
        return of_double(zigzag % 2 ? -(double)((zigzag + 1) >> 1) : (double)(zigzag >> 1));
    }
    case TAG_UINT32:
        return of_double((double)cursor_at_most(cursor, UINT32_MAX));
    case TAG_DOUBLE:
        return of_double((union double_bits){.bits = take_le64(cursor)}.real);
    case TAG_BIGINT:
        return take_bigint(cursor);
    default:
        return (struct kv_number){.kind = NUMBER_NONE};
    }
}

struct kv_number kv_number_read(enum kv_encoding encoding, struct slice data) {
    struct cursor cursor = {.rest = data};
    struct kv_number number = {.kind = NUMBER_NONE};
    if (encoding == KV_LE64)
        number = (struct kv_number){NUMBER_U64, .u64 = take_le64(&cursor)};
    if (encoding == KV_V8)
        number = take_v8(&cursor);
    if (!cursor_done(&cursor))
        number.kind = NUMBER_NONE;
    return number;
}

static void put_bigint(GString *out, const BIGNUM *big) {
    size_t len = ((size_t)BN_num_bytes(big) + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES;
    codec_put_varint(out, 2 * len + (size_t)BN_is_negative(big));
    g_string_set_size(out, out->len + len);
    BN_bn2lebinpad(big, (uint8_t *)out->str + out->len - len, (int)len);
}

struct kv_record kv_number_write(struct arena *arena, const struct kv_number *number) {
    GString *out = g_string_new(NULL);
    if (number->kind == NUMBER_U64) {
        put_le64(out, number->u64);
        return (struct kv_record){KV_LE64, .data = arena_take(arena, out)};
    }
    slice_append(out, V8_HEADER);
    g_string_append_c(out, number->kind == NUMBER_DOUBLE ? TAG_DOUBLE : TAG_BIGINT);
    if (number->kind == NUMBER_DOUBLE)
        put_le64(out, (union double_bits){number->real}.bits);
    else
        put_bigint(out, number->big);
    return (struct kv_record){KV_V8, .data = arena_take(arena, out)};
}
