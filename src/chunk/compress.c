#include "src/chunk/compress.h"

#include <pthread.h>
#include <zstd.h>

enum {
    LEVEL = 1,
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

struct slice compress_if_smaller(struct slice bytes, char *out) {
    ZSTD_CCtx *context = borrow_context(&compressors);
    size_t room = bytes.len - bytes.len / 16;
    size_t len = ZSTD_compressCCtx(context, out, room, bytes.ptr, bytes.len, LEVEL);
    g_async_queue_push(compressors, context);
    return ZSTD_isError(len) || len >= bytes.len ? NO_SLICE : slice_at(out, len);
}

bool decompress_exactly(struct slice compressed, char *out, size_t len) {
    ZSTD_DCtx *context = borrow_context(&decompressors);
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
