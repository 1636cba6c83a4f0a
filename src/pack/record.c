#include "src/pack/record.h"

#include "src/base/codec.h"
#include "src/base/hash/crc.h"
#include "src/chunk/compress.h"

enum {
    HEADER_CRC_AT = RECORD_HEADER_SIZE - 4
};

void record_set_payload(struct record *record, struct slice payload) {
    g_assert(payload.len <= RECORD_PAYLOAD_MAX);
    record->payload = payload;
    record->payload_crc = crc_32c(0, payload);
}

static uint32_t header_crc(const char *header, uint32_t pack, uint32_t offset) {
    char place[8];
    codec_store(place, pack, 4);
    codec_store(place + 4, offset, 4);
    return crc_32c(crc_32c(0, slice_at(place, sizeof place)), slice_at(header, HEADER_CRC_AT));
}

void record_write_header(const struct record *record, char out[RECORD_HEADER_SIZE]) {
    memcpy(out, RECORD_MAGIC.ptr, RECORD_MAGIC.len);
    codec_store(out + 4, record->kind, 4);
    codec_store(out + 8, record->payload.len, 4);
    codec_store(out + 12, record->chunk_size, 4);
    codec_store(out + 16, record->written_at_ts, 8);
    memcpy(out + 24, record->sha.bytes, sizeof record->sha.bytes);
    codec_store(out + 56, record->payload_crc, 4);
    codec_store(out + HEADER_CRC_AT,
                header_crc(out, record->pack_range.pack, record->pack_range.offset), 4);
}

bool record_parse_header(struct slice header, uint32_t pack, uint32_t offset, struct record *out) {
    struct cursor cursor = {.rest = header};
    struct slice magic = cursor_raw(&cursor, RECORD_MAGIC.len);
    uint64_t kind = cursor_fixed(&cursor, 4);
    uint64_t payload_len = cursor_fixed(&cursor, 4);
    out->chunk_size = (uint32_t)cursor_fixed(&cursor, 4);
    out->written_at_ts = cursor_fixed(&cursor, 8);
    cursor_copy(&cursor, out->sha.bytes, sizeof out->sha.bytes);
    out->payload_crc = (uint32_t)cursor_fixed(&cursor, 4);
    uint64_t stored_crc = cursor_fixed(&cursor, 4);
    if (cursor.failed || !slice_equal(magic, RECORD_MAGIC) || kind > RECORD_RESTAMP ||
        payload_len > RECORD_PAYLOAD_MAX || out->chunk_size > RECORD_PAYLOAD_MAX ||
        stored_crc != header_crc(header.ptr, pack, offset))
        return false;
    out->kind = kind;
    out->pack_range =
        (struct pack_range){pack, offset, (uint32_t)(RECORD_HEADER_SIZE + payload_len)};
    return true;
}

bool record_parse_apart(struct slice header, struct slice rest, uint32_t pack, uint32_t offset,
                        struct record *out) {
    if (!record_parse_header(header, pack, offset, out))
        return false;
    size_t payload_len = out->pack_range.length - RECORD_HEADER_SIZE;
    out->payload = slice_head(rest, payload_len);
    return out->payload.len == payload_len && out->payload_crc == crc_32c(0, out->payload);
}

bool record_parse(struct slice bytes, uint32_t pack, uint32_t offset, struct record *out) {
    return record_parse_apart(bytes, slice_skip(bytes, RECORD_HEADER_SIZE), pack, offset, out);
}

struct slice record_chunk(const struct record *record, char *buffer) {
    if (record->kind == RECORD_PLAIN && record->payload.len == record->chunk_size)
        return record->payload;
    if (record->kind == RECORD_ZSTD &&
        decompress_exactly(record->payload, buffer, record->chunk_size))
        return slice_at(buffer, record->chunk_size);
    return NO_SLICE;
}

bool record_matches_sha(const struct record *record) {
    g_autofree char *buffer = record->kind == RECORD_ZSTD ? g_malloc(record->chunk_size) : NULL;
    struct slice chunk = record_chunk(record, buffer);
    struct sha256 sha = sha256_of(chunk);
    return chunk.ptr && sha256_equal(&sha, &record->sha);
}
