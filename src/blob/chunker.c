/* FastCDC's gear hash, with its two masks that draw the sizes towards the normal one. */
#include "src/blob/chunker.h"

#include <pthread.h>

enum {
    WINDOW = 64
};

/* The top bits of the hash depend on the most bytes. */
#define STRICT_LIMIT ((uint64_t)1 << (64 - 16))
#define LOOSE_LIMIT ((uint64_t)1 << (64 - 14))

static uint64_t gear[256];

/* The first 256 outputs of SplitMix64 from the state 0. */
static void fill_gear(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(gear); i++) {
        uint64_t mixed = (i + 1) * 0x9e3779b97f4a7c15;
        mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
        gear[i] = mixed ^ mixed >> 31;
    }
}

/* The first length in (from, to] at which the window's hash is below the limit, or 0. */
static size_t find_cut(const uint8_t *bytes, size_t from, size_t to, uint64_t limit) {
    if (from >= to)
        return 0;
    uint64_t hash = 0;
    for (size_t at = from - WINDOW; at < from; at++)
        hash = (hash << 1) + gear[bytes[at]];
#pragma GCC unroll 8
    for (size_t at = from; at < to; at++) {
        hash = (hash << 1) + gear[bytes[at]];
        if (G_UNLIKELY(hash < limit))
            return at + 1;
    }
    return 0;
}

size_t chunker_cut(struct slice bytes, bool at_end) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_gear);
    const uint8_t *data = (const uint8_t *)bytes.ptr;
    size_t longest = MIN(bytes.len, CHUNK_MAX);
    size_t cut = find_cut(data, CHUNK_MIN, MIN(longest, CHUNK_NORMAL), STRICT_LIMIT);
    if (!cut)
        cut = find_cut(data, CHUNK_NORMAL, longest, LOOSE_LIMIT);
    if (!cut && (at_end || longest == CHUNK_MAX))
        cut = longest;
    return cut;
}
