/* shard_code.h computes any shard of an extent from any others that are enough, by ISA-L's
 * Reed-Solomon code. The first shards are the data itself, and the parity's coefficients are a
 * Cauchy matrix, so every choice of sources can be solved.
 *
 * Invariants: A parity shard depends only on its index and the number of data shards. Stored data
 * relies on those coefficients, so they never change.
 *
 * Threads: A prepared code is never changed, so any thread may run it. */
#pragma once

#include "keys/records/extent_record.h"

/* Bit i stands for shard i. */
typedef uint32_t shard_mask;
#define SHARD_BIT(index) ((shard_mask)1 << (index))

static inline size_t shard_count(shard_mask shards) {
    return (size_t)__builtin_popcount(shards);
}

struct shard_code {
    size_t data_shards;
    shard_mask sources;
    shard_mask targets;
    unsigned char tables[32 * DATA_SHARDS_MAX * SHARDS_MAX];
};

/* `sources` has exactly `data_shards` bits. */
void shard_code_prepare(struct shard_code *code, size_t data_shards, shard_mask sources,
                        shard_mask targets);
/* Both arrays go by the shard's index. It reads `len` bytes of each source, and writes as many of
 * each target. */
void shard_code_run(const struct shard_code *code, size_t len, const char *const *sources,
                    char *const *targets);
