#include "src/extent/shard_cut.h"
#include "tests/unit/support/near_copies.h"

static struct extent_record cut_into(struct shard_cut *cut, struct slice body, size_t data_shards,
                                     size_t count) {
    struct extent_record record = {.layout = {.data_shards = data_shards, .count = count}};
    assert_ok(shard_cut_make(cut, body, &record, &problem));
    return record;
}

/* Parity shard i is the sum of data shard j divided by i xor j, in GF(2^8) modulo 0x11d. */
TEST(format_of_parity) {
    struct shard_cut cut = {0};
    ck_assert_uint_eq(cut_into(&cut, from_hex("0100 0001 07"), 3, 5).shard_size, 2);
    assert_hex(cut.shards[2], "0700");
    assert_hex(cut.shards[3], "f38e");
    assert_hex(cut.shards[4], "3ca7");
    shard_cut_release(&cut);
}

static void assert_decodes(const struct shard_cut *cut, const struct extent_record *record,
                           shard_mask sources) {
    const char *inputs[SHARDS_MAX] = {0};
    char *outputs[SHARDS_MAX] = {0};
    g_autofree char *buffer = g_malloc(SHARDS_MAX * (size_t)record->shard_size);
    shard_mask targets = (SHARD_BIT(record->layout.count) - 1) & ~sources;
    for (size_t i = 0; i < record->layout.count; i++) {
        inputs[i] = sources & SHARD_BIT(i) ? cut->shards[i].ptr : NULL;
        outputs[i] = buffer + i * record->shard_size;
    }
    struct shard_code code;
    shard_code_prepare(&code, record->layout.data_shards, sources, targets);
    shard_code_run(&code, record->shard_size, inputs, outputs);
    for (size_t i = 0; i < record->layout.count; i++)
        if (targets & SHARD_BIT(i) &&
            memcmp(outputs[i], cut->shards[i].ptr, record->shard_size) != 0)
            ck_abort_msg("shard %zu does not come back from %x", i, sources);
}

static const struct {
    size_t data_shards;
    size_t parity_shards;
    size_t size;
} geometries[] = {
    {2, 1, 1}, {2, 6, 4097}, {4, 2, 3}, {4, 2, 200001}, {5, 3, 640}, {8, 2, 9}, {8, 6, 517},
};

TEST_EACH(any_enough_shards_give_all_the_others, geometries) {
    size_t data_shards = geometries[_i].data_shards;
    size_t count = data_shards + geometries[_i].parity_shards;
    struct slice body = noise((uint32_t)_i, geometries[_i].size);
    struct shard_cut cut = {0};
    struct extent_record record = cut_into(&cut, body, data_shards, count);
    for (size_t i = 0; i < data_shards; i++)
        ck_assert(slice_starts_with(
            cut.shards[i], slice_head(slice_skip(body, i * record.shard_size), record.shard_size)));
    for (shard_mask sources = 0; sources < SHARD_BIT(count); sources++)
        if (shard_count(sources) == data_shards)
            assert_decodes(&cut, &record, sources);
    shard_cut_release(&cut);
}
