#include "src/extent/shard_cut.h"

#include "src/base/hash/crc.h"

enum {
    CHECK_STEP_BYTES = 64 * KIB
};

void shard_cut_release(struct shard_cut *cut) {
    g_free(cut->memory);
    *cut = (struct shard_cut){0};
}

/* Decodes the first data shards from the last shards, which takes in as much parity as can be. */
static bool decodes(const struct shard_cut *cut, const struct shard_layout *layout) {
    size_t lost = layout->count - layout->data_shards;
    struct shard_code code;
    shard_code_prepare(&code, layout->data_shards, (SHARD_BIT(layout->data_shards) - 1) << lost,
                       SHARD_BIT(lost) - 1);
    g_autofree char *buffer = g_malloc(lost * CHECK_STEP_BYTES);
    for (size_t at = 0; at < cut->shards[0].len; at += CHECK_STEP_BYTES) {
        size_t len = MIN(CHECK_STEP_BYTES, cut->shards[0].len - at);
        const char *sources[SHARDS_MAX];
        char *targets[SHARDS_MAX];
        for (size_t i = 0; i < layout->count; i++) {
            sources[i] = cut->shards[i].ptr + at;
            targets[i] = i < lost ? buffer + i * CHECK_STEP_BYTES : NULL;
        }
        shard_code_run(&code, len, sources, targets);
        for (size_t i = 0; i < lost; i++)
            if (memcmp(targets[i], sources[i], len) != 0)
                return false;
    }
    return true;
}

/* Only the parity, and the data shards that need zeros at their end, get memory of their own. */
static void encode(struct shard_cut *cut, struct slice body, const struct shard_layout *layout,
                   size_t shard_size) {
    size_t whole = body.len / shard_size;
    struct slice rest = slice_skip(body, whole * shard_size);
    cut->memory = g_malloc0((layout->count - whole) * shard_size + 1);
    memcpy(cut->memory, rest.ptr, rest.len);
    const char *sources[SHARDS_MAX];
    char *targets[SHARDS_MAX];
    for (size_t i = 0; i < layout->count; i++) {
        targets[i] = i < whole ? NULL : cut->memory + (i - whole) * shard_size;
        sources[i] = i < whole ? body.ptr + i * shard_size : targets[i];
        cut->shards[i] = slice_at(sources[i], shard_size);
    }
    shard_mask data = SHARD_BIT(layout->data_shards) - 1;
    struct shard_code code;
    shard_code_prepare(&code, layout->data_shards, data, (SHARD_BIT(layout->count) - 1) & ~data);
    shard_code_run(&code, shard_size, sources, targets);
}

bool shard_cut_make(struct shard_cut *cut, struct slice body, struct extent_record *record,
                    struct error *err) {
    struct shard_layout *layout = &record->layout;
    record->size = (uint32_t)body.len;
    record->shard_size = (uint32_t)((body.len + layout->data_shards - 1) / layout->data_shards);
    if (layout->data_shards == 1) {
        uint32_t crc = crc_32c(0, body);
        for (size_t position = 0; position < SHARDS_MAX; position++) {
            cut->shards[position] = body;
            layout->shards[position].crc = crc;
        }
        return true;
    }
    g_assert(layout->count > layout->data_shards);
    encode(cut, body, layout, record->shard_size);
    for (size_t position = 0; position < layout->count; position++)
        layout->shards[position].crc = crc_32c(0, cut->shards[position]);
    return decodes(cut, layout) ||
           error_set(err, ERR_INTERNAL, "the parity does not give the data back");
}
