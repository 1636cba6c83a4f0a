#include "src/extent/extent_label.h"

#include "src/base/hash/crc.h"
#include "src/base/random.h"

#define LABEL_MAGIC SLICE("TEX\x01")

uint64_t extent_id_new(void) {
    return MAX(extent_id_of_file(random_id()), SHARDS_MAX);
}

struct extent_name extent_file_name(uint64_t file) {
    struct extent_name name = {"0123456789abcdef." EXTENT_SUFFIX};
    for (size_t digit = 16; digit-- > 0; file /= 16)
        name.text[digit] = "0123456789abcdef"[file % 16];
    return name;
}

struct extent_label extent_label_of(uint64_t extent, const struct extent_record *record,
                                    size_t position) {
    const struct shard_layout *layout = &record->layout;
    return (struct extent_label){
        .id = extent + shard_index_at(layout, position),
        .generation = record->generation,
        .size = record->size,
        .shard_size = record->shard_size,
        .data_shards = layout->data_shards,
        .parity_shards = layout->data_shards == 1 ? 0 : layout->count - layout->data_shards,
    };
}

bool extent_label_equal(const struct extent_label *first, const struct extent_label *second) {
    return first->id == second->id && first->generation == second->generation &&
           first->size == second->size && first->shard_size == second->shard_size &&
           first->data_shards == second->data_shards &&
           first->parity_shards == second->parity_shards;
}

void extent_label_put(GString *out, const struct extent_label *label) {
    size_t start = out->len;
    slice_append(out, LABEL_MAGIC);
    codec_put_fixed(out, label->data_shards, 2);
    codec_put_fixed(out, label->parity_shards, 2);
    codec_put_fixed(out, label->id, 8);
    codec_put_fixed(out, label->generation, 8);
    codec_put_fixed(out, label->written_at_ts, 8);
    codec_put_fixed(out, label->size, 4);
    codec_put_fixed(out, label->shard_size, 4);
    codec_put_fixed(out, crc_32c(0, slice_skip(slice_of_string(out), start)), 4);
}

static bool is_possible(const struct extent_label *label) {
    size_t count = label->data_shards + label->parity_shards;
    return label->data_shards <= DATA_SHARDS_MAX && count <= SHARDS_MAX &&
           label->id % SHARDS_MAX < count && label->size <= EXTENT_BYTES_MAX &&
           label->shard_size <= label->size && label->shard_size &&
           label->data_shards * label->shard_size >= label->size;
}

bool extent_label_take(struct cursor *cursor, struct extent_label *out) {
    uint32_t crc = crc_32c(0, slice_head(cursor->rest, LABEL_BYTES - 4));
    struct slice magic = cursor_raw(cursor, LABEL_MAGIC.len);
    out->data_shards = cursor_fixed(cursor, 2);
    out->parity_shards = cursor_fixed(cursor, 2);
    out->id = cursor_fixed(cursor, 8);
    out->generation = cursor_fixed(cursor, 8);
    out->written_at_ts = cursor_fixed(cursor, 8);
    out->size = (uint32_t)cursor_fixed(cursor, 4);
    out->shard_size = (uint32_t)cursor_fixed(cursor, 4);
    bool is_intact = cursor_fixed(cursor, 4) == crc && !cursor->failed &&
                     slice_equal(magic, LABEL_MAGIC) && is_possible(out);
    if (!is_intact)
        *out = (struct extent_label){0};
    return is_intact;
}

uint32_t shard_block_crc(uint64_t file, size_t block, struct slice bytes) {
    char place[12];
    codec_store(place, file, 8);
    codec_store(place + 8, block, 4);
    return crc_32c(crc_32c(0, slice_at(place, sizeof place)), bytes);
}

bool shard_block_is_intact(uint64_t file, size_t first_block, struct slice bytes, const char *crcs,
                           size_t i) {
    struct cursor stored = {.rest = slice_at(crcs + i * BLOCK_CRC_BYTES, BLOCK_CRC_BYTES)};
    struct slice block = slice_head(slice_skip(bytes, i * SHARD_BLOCK_BYTES), SHARD_BLOCK_BYTES);
    return cursor_fixed(&stored, BLOCK_CRC_BYTES) == shard_block_crc(file, first_block + i, block);
}
