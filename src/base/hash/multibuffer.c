#include "src/base/hash/multibuffer.h"

#include <stdlib.h>

#include "src/base/hash/cpu_features.h"
#include "src/base/hash/multibuffer_blocks.h"

enum {
    STATE_WORDS_MAX = 8,
    /* The lanes that must be busy to beat one message at a time. */
    PAYING_MD5_LANES = 2,
    PAYING_SHA256_LANES = 3,
    PAYING_LANES_BESIDE_SHA_NI = 8,
};

static size_t paying_lanes(enum checksum_kind kind) {
    if (kind == CHECKSUM_MD5)
        return PAYING_MD5_LANES;
    return processor.has_sha ? PAYING_LANES_BESIDE_SHA_NI : PAYING_SHA256_LANES;
}

/* What OpenSSL's two contexts have in common. */
struct innards {
    void *state;
    size_t state_words;
    uint32_t *low_bits; /* The length so far. */
    uint32_t *high_bits;
    size_t buffered_bytes;
};

static struct innards innards_of(struct hasher *hasher) {
    MD5_CTX *md5 = &hasher->md5;
    SHA256_CTX *sha256 = &hasher->sha256;
    if (hasher->kind == CHECKSUM_MD5)
        return (struct innards){md5, 4, &md5->Nl, &md5->Nh, md5->num};
    return (struct innards){sha256->h, 8, &sha256->Nl, &sha256->Nh, sha256->num};
}
G_STATIC_ASSERT(offsetof(MD5_CTX, A) == 0 && offsetof(MD5_CTX, D) == 12);

struct lanes {
    lane_words state[STATE_WORDS_MAX];
    struct hashing *work[LANES]; /* NULL in a free lane. */
    size_t busy;
};

static void enter_lane(struct lanes *lanes, size_t lane, struct hashing *work) {
    struct slice filling = slice_head(
        work->bytes, (BLOCK_BYTES - innards_of(work->hasher).buffered_bytes) % BLOCK_BYTES);
    hasher_update(work->hasher, filling);
    work->bytes = slice_skip(work->bytes, filling.len);
    struct innards innards = innards_of(work->hasher);
    uint32_t words[STATE_WORDS_MAX];
    memcpy(words, innards.state, innards.state_words * sizeof *words);
    for (size_t i = 0; i < innards.state_words; i++)
        lanes->state[i][lane] = words[i];
    lanes->work[lane] = work;
    lanes->busy++;
}

/* The rest of its bytes are hashed alone. */
static void leave_lane(struct lanes *lanes, size_t lane) {
    struct hashing *work = g_steal_pointer(&lanes->work[lane]);
    struct innards innards = innards_of(work->hasher);
    uint32_t words[STATE_WORDS_MAX];
    for (size_t i = 0; i < innards.state_words; i++)
        words[i] = lanes->state[i][lane];
    memcpy(innards.state, words, innards.state_words * sizeof *words);
    hasher_update(work->hasher, work->bytes);
    lanes->busy--;
}

static void count_hashed(struct hashing *work, size_t bytes) {
    struct innards innards = innards_of(work->hasher);
    uint64_t bits = ((uint64_t)*innards.high_bits << 32 | *innards.low_bits) + 8 * (uint64_t)bytes;
    *innards.low_bits = (uint32_t)bits;
    *innards.high_bits = (uint32_t)(bits >> 32);
    work->bytes = slice_skip(work->bytes, bytes);
}

/* Until the shortest has no whole block left. */
static void run_lanes(struct lanes *lanes, multibuffer_blocks_fn *run_blocks) {
    struct slice shortest = {NULL, SIZE_MAX};
    for (size_t lane = 0; lane < LANES; lane++)
        if (lanes->work[lane] && lanes->work[lane]->bytes.len < shortest.len)
            shortest = lanes->work[lane]->bytes;
    const char *messages[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        messages[lane] = lanes->work[lane] ? lanes->work[lane]->bytes.ptr : shortest.ptr;
    size_t blocks = shortest.len / BLOCK_BYTES;
    run_blocks(lanes->state, messages, blocks);
    for (size_t lane = 0; lane < LANES; lane++) {
        if (!lanes->work[lane])
            continue;
        count_hashed(lanes->work[lane], blocks * BLOCK_BYTES);
        if (lanes->work[lane]->bytes.len < BLOCK_BYTES)
            leave_lane(lanes, lane);
    }
}

static int compare_longest_first(const void *first, const void *second) {
    size_t a = ((const struct hashing *)first)->bytes.len;
    size_t b = ((const struct hashing *)second)->bytes.len;
    return (a < b) - (a > b);
}

void multibuffer_update(struct hashing *list, size_t count) {
    if (count == 0 || !processor.has_avx512 || count < paying_lanes(list[0].hasher->kind)) {
        for (size_t i = 0; i < count; i++)
            hasher_update(list[i].hasher, list[i].bytes);
        return;
    }
    bool is_md5 = list[0].hasher->kind == CHECKSUM_MD5;
    size_t paying = paying_lanes(list[0].hasher->kind);
    /* The short ones then fill the gaps, and the lanes end at about the same time. */
    qsort(list, count, sizeof *list, compare_longest_first);
    struct lanes lanes = {0};
    for (size_t next = 0;;) {
        for (size_t lane = 0; lane < LANES && next < count; lane++)
            if (!lanes.work[lane])
                enter_lane(&lanes, lane, &list[next++]);
        if (lanes.busy < paying)
            break;
        run_lanes(&lanes, is_md5 ? multibuffer_blocks_md5 : multibuffer_blocks_sha256);
    }
    for (size_t lane = 0; lane < LANES; lane++)
        if (lanes.work[lane])
            leave_lane(&lanes, lane);
}
