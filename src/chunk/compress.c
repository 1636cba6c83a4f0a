#include "src/chunk/compress.h"

#include <pthread.h>
#include <zstd.h>

enum {
    LEVEL = 1,
    /* For a layer of a few hundred KiB, these are quicker than zstd's own choices, and compress
     * within a few percent of them. */
    LAYER_HASH_LOG = 16,
    LAYER_SEARCH_LOG = 3,
    LAYER_MATCH_MIN = 6,
    CONTEXTS_PER_CORE = 2,
};

static GAsyncQueue *compressors;
static GAsyncQueue *decompressors;

static void fill_pools(void) {
    compressors = g_async_queue_new();
    decompressors = g_async_queue_new();
    for (unsigned i = 0; i < CONTEXTS_PER_CORE * g_get_num_processors(); i++) {
        g_async_queue_push(compressors, ZSTD_createCCtx());
        g_async_queue_push(decompressors, ZSTD_createDCtx());
    }
}

static void *borrow_context(GAsyncQueue *const *pool) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_pools);
    return g_async_queue_pop(*pool);
}

static size_t room_for(struct slice bytes) {
    return bytes.len - bytes.len / 16;
}

struct slice compress_if_smaller(struct slice bytes, char *out) {
    ZSTD_CCtx *context = borrow_context(&compressors);
    size_t len = ZSTD_compressCCtx(context, out, room_for(bytes), bytes.ptr, bytes.len, LEVEL);
    g_async_queue_push(compressors, context);
    return ZSTD_isError(len) || len >= bytes.len ? NO_SLICE : slice_at(out, len);
}

struct compressor {
    ZSTD_CCtx *context;
};

struct compressor *compressor_new(void) {
    return g_memdup2(&(struct compressor){ZSTD_createCCtx()}, sizeof(struct compressor));
}

void compressor_free(struct compressor *compressor) {
    if (compressor)
        ZSTD_freeCCtx(compressor->context);
    g_free(compressor);
}

struct slice compressor_run(struct compressor *compressor, struct compress_plan plan,
                            struct slice prefix, struct slice bytes, char *out) {
    static const ZSTD_strategy strategies[] = {
        [EFFORT_QUICK] = ZSTD_fast, [EFFORT_THOROUGH] = ZSTD_lazy};
    ZSTD_CCtx *context = compressor->context;
    ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(context, ZSTD_c_strategy, strategies[plan.effort]);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, LAYER_HASH_LOG);
    ZSTD_CCtx_setParameter(context, ZSTD_c_searchLog, LAYER_SEARCH_LOG);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, LAYER_MATCH_MIN);
    if (plan.finds_repeats)
        ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, true);
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, false);
    ZSTD_CCtx_refPrefix(context, prefix.ptr, prefix.len);
    size_t len = ZSTD_compress2(context, out, room_for(bytes), bytes.ptr, bytes.len);
    return ZSTD_isError(len) || len >= bytes.len ? NO_SLICE : slice_at(out, len);
}

bool decompress_exactly(struct slice compressed, char *out, size_t len) {
    return decompress_with_prefix(compressed, NO_SLICE, out, len);
}

bool decompress_with_prefix(struct slice compressed, struct slice prefix, char *out, size_t len) {
    ZSTD_DCtx *context = borrow_context(&decompressors);
    /* Unlike a dictionary, a prefix is never parsed, so a user's bytes cannot pass for one. */
    if (prefix.len)
        ZSTD_DCtx_refPrefix(context, prefix.ptr, prefix.len);
    size_t produced = ZSTD_decompressDCtx(context, out, len, compressed.ptr, compressed.len);
    g_async_queue_push(decompressors, context);
    return produced == len;
}

bool compress_looks_random(struct slice bytes) {
    enum {
        SPOTS = 32,
        SPOT_BYTES = 32,
        /* A random sample has 2,046 pairs of equal bytes on average, and hardly ever this many. */
        EQUAL_PAIRS_MAX = 2300,
    };
    if (bytes.len < (size_t)SPOTS * SPOT_BYTES)
        return false;
    uint16_t counts[256] = {0};
    unsigned equal_pairs = 0;
    for (size_t spot = 0; spot < SPOTS; spot++) {
        const uint8_t *sample = (const uint8_t *)bytes.ptr + spot * (bytes.len / SPOTS);
        for (size_t i = 0; i < SPOT_BYTES; i++)
            equal_pairs += counts[sample[i]]++;
    }
    return equal_pairs < EQUAL_PAIRS_MAX;
}
