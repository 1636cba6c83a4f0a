#include "src/extent/sketch.h"

#include "src/base/codec.h"

#include <pthread.h>

enum {
    /* One window in 2^12 is a feature, whatever the chunk's size. The features of a stretch of
     * bytes are then the same however it is cut into chunks. */
    FEATURE_RARITY_BITS = 12,
    /* A small or repetitive chunk makes up this many features from more common windows. */
    FEATURES_MIN = 8,
    COMMON_RARITY_BITS = 6,
};

G_STATIC_ASSERT((int)FEATURES_MIN >= SKETCH_PROBES && (int)SKETCH_PROBES >= SKETCH_KEYS);

static uint64_t gear[256];

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static void fill_gear(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(gear); i++)
        gear[i] = mix((i + 1) * 0x9e3779b97f4a7c15);
}

/* The least distinct hashes, in ascending order. */
struct least {
    size_t count;
    uint64_t hashes[SKETCH_FEATURES_MAX];
};

/* Returns the bound below which a later hash is still of interest. */
static uint64_t offer(struct least *least, uint64_t hash, uint64_t bound) {
    size_t place = least->count;
    while (place && least->hashes[place - 1] > hash)
        place--;
    if (place == SKETCH_FEATURES_MAX || (place && least->hashes[place - 1] == hash))
        return bound;
    least->count = MIN(least->count + 1, SKETCH_FEATURES_MAX);
    memmove(&least->hashes[place + 1], &least->hashes[place],
            (least->count - 1 - place) * sizeof hash);
    least->hashes[place] = hash;
    if (least->count < FEATURES_MIN)
        return bound;
    return MAX(least->hashes[FEATURES_MIN - 1], UINT64_MAX >> FEATURE_RARITY_BITS);
}

static struct least find_least(struct slice bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_gear);
    struct least least = {0};
    uint64_t bound = UINT64_MAX >> COMMON_RARITY_BITS;
    uint64_t hash = 0;
    const uint8_t *data = (const uint8_t *)bytes.ptr;
#pragma GCC unroll 8
    for (size_t at = 0; at < bytes.len; at++) {
        hash = (hash << 2) + gear[data[at]];
        if (G_UNLIKELY(hash < bound))
            bound = offer(&least, hash, bound);
    }
    while (least.count > FEATURES_MIN && least.hashes[least.count - 1] >= bound)
        least.count--;
    return least;
}

struct sketch sketch_of(struct slice bytes, uint64_t probes[SKETCH_PROBES]) {
    struct least least = find_least(bytes);
    struct sketch sketch = {.tag_count = (uint16_t)least.count};
    uint64_t features[SKETCH_FEATURES_MAX] = {0};
    for (size_t i = 0; i < least.count; i++) {
        features[i] = MAX(mix(least.hashes[i]) >> (64 - 8 * SKETCH_KEY_BYTES), 1);
        sketch.tags[i] = (uint16_t)features[i];
    }
    memcpy(sketch.keys, features, sizeof sketch.keys);
    if (probes)
        memcpy(probes, features, SKETCH_PROBES * sizeof *probes);
    return sketch;
}

uint32_t sketch_shared(const struct sketch *sketch, const struct sketch *other) {
    uint32_t shared = 0;
    for (size_t i = 0; i < sketch->tag_count; i++)
        for (size_t j = 0; j < other->tag_count; j++)
            shared |= (uint32_t)(sketch->tags[i] == other->tags[j]) << i;
    return shared;
}

unsigned sketch_percent(const struct sketch *sketch, uint32_t shared) {
    return sketch->tag_count ? 100 * (unsigned)__builtin_popcount(shared) / sketch->tag_count : 0;
}

/* The first tags are the low bits of the keys, so they are stored only once. */
void sketch_put(GString *out, const struct sketch *sketch) {
    codec_put_varint(out, sketch->tag_count);
    for (size_t i = 0; i < sketch->tag_count; i++) {
        if (i < SKETCH_KEYS)
            codec_put_fixed(out, sketch->keys[i], SKETCH_KEY_BYTES);
        else
            codec_put_fixed(out, sketch->tags[i], sizeof sketch->tags[i]);
    }
}

struct sketch sketch_take(struct cursor *cursor) {
    struct sketch sketch = {.tag_count = (uint16_t)cursor_at_most(cursor, SKETCH_FEATURES_MAX)};
    for (size_t i = 0; i < sketch.tag_count; i++) {
        uint64_t feature =
            cursor_fixed(cursor, i < SKETCH_KEYS ? SKETCH_KEY_BYTES : sizeof sketch.tags[i]);
        if (i < SKETCH_KEYS)
            sketch.keys[i] = feature;
        sketch.tags[i] = (uint16_t)feature;
    }
    return sketch;
}
