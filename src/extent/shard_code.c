#include "src/extent/shard_code.h"

#include <isa-l/erasure_code.h>

void shard_code_prepare(struct shard_code *code, size_t data_shards, shard_mask sources,
                        shard_mask targets) {
    size_t k = data_shards;
    g_assert(k <= DATA_SHARDS_MAX && shard_count(sources) == k);
    unsigned char generator[SHARDS_MAX * DATA_SHARDS_MAX];
    gf_gen_cauchy1_matrix(generator, SHARDS_MAX, (int)k);
    unsigned char chosen[DATA_SHARDS_MAX * DATA_SHARDS_MAX];
    for (size_t index = 0, row = 0; index < SHARDS_MAX; index++)
        if (sources & SHARD_BIT(index))
            memcpy(chosen + k * row++, generator + k * index, k);
    /* The inverse gives the data from the sources, and the generator each target from the data. */
    unsigned char inverse[DATA_SHARDS_MAX * DATA_SHARDS_MAX];
    int is_singular = gf_invert_matrix(chosen, inverse, (int)k);
    g_assert(!is_singular);
    unsigned char rows[SHARDS_MAX * DATA_SHARDS_MAX] = {0};
    unsigned char *row = rows;
    for (size_t index = 0; index < SHARDS_MAX; index++) {
        if (!(targets & SHARD_BIT(index)))
            continue;
        for (size_t i = 0; i < k * k; i++)
            row[i % k] ^= gf_mul(generator[k * index + i / k], inverse[i]);
        row += k;
    }
    code->data_shards = k;
    code->sources = sources;
    code->targets = targets;
    ec_init_tables((int)k, (int)shard_count(targets), rows, code->tables);
}

void shard_code_run(const struct shard_code *code, size_t len, const char *const *sources,
                    char *const *targets) {
    unsigned char *inputs[SHARDS_MAX];
    unsigned char *outputs[SHARDS_MAX];
    size_t output_count = 0;
    for (size_t index = 0, input_count = 0; index < SHARDS_MAX; index++) {
        if (code->sources & SHARD_BIT(index))
            inputs[input_count++] = (unsigned char *)sources[index];
        if (code->targets & SHARD_BIT(index))
            outputs[output_count++] = (unsigned char *)targets[index];
    }
    ec_encode_data((int)len, (int)code->data_shards, (int)output_count,
                   (unsigned char *)code->tables, inputs, outputs);
}
