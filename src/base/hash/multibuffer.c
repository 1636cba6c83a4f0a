#include "src/base/hash/multibuffer.h"

#include <stdlib.h>

#include "src/base/hash/cpu_features.h"
#include "src/base/hash/multibuffer_blocks.h"

enum {
    STATE_WORDS_MAX = 8
};

struct engine {
    multibuffer_blocks_fn *run_blocks;
    size_t lanes;
    size_t busy_min; /* With fewer busy lanes, the next best engine is faster. */
};

/* Returns the fastest engine for so many messages, or one without lanes if that is OpenSSL. */
static struct engine choose_engine(enum checksum_kind kind, size_t count) {
    bool is_md5 = kind == CHECKSUM_MD5;
    const struct {
        bool is_usable;
        struct engine engine;
    } choices[] = {
        {is_md5 && processor.has_avx512, {multibuffer_md5_avx512, LANES, 2}},
        {is_md5 && processor.has_avx2, {multibuffer_md5_avx2, AVX2_LANES, 2}},
        {!is_md5 && processor.has_avx512,
         {multibuffer_sha256_avx512, LANES, processor.has_sha ? 12 : 3}},
#ifdef __x86_64__
        {!is_md5 && processor.has_sha, {multibuffer_sha256_sha_ni, SHA_NI_LANES, 2}},
#endif
        {!is_md5 && processor.has_avx2 && !processor.has_sha,
         {multibuffer_sha256_avx2, AVX2_LANES, 3}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (choices[i].is_usable && count >= choices[i].engine.busy_min)
            return choices[i].engine;
    return (struct engine){0};
}

size_t multibuffer_width(enum checksum_kind kind) {
    return MAX(choose_engine(kind, LANES).lanes, 1);
}

/* The fields that OpenSSL's MD5_CTX and SHA256_CTX have in common. */
struct ctx_fields {
    void *state;
    size_t state_words;
    uint32_t *low_bits; /* The length so far. */
    uint32_t *high_bits;
    size_t buffered_bytes;
};

static struct ctx_fields fields_of(struct hasher *hasher) {
    MD5_CTX *md5 = &hasher->md5;
    SHA256_CTX *sha256 = &hasher->sha256;
    if (hasher->kind == CHECKSUM_MD5)
        return (struct ctx_fields){md5, 4, &md5->Nl, &md5->Nh, md5->num};
    return (struct ctx_fields){sha256->h, 8, &sha256->Nl, &sha256->Nh, sha256->num};
}
G_STATIC_ASSERT(offsetof(MD5_CTX, A) == 0 && offsetof(MD5_CTX, D) == 12);

struct lanes {
    uint32_t state[STATE_WORDS_MAX][LANES];
    struct hashing *work[LANES]; /* NULL in a free lane. */
    size_t busy;
};

static void enter_lane(struct lanes *lanes, size_t lane, struct hashing *work) {
    struct slice filling = slice_head(
        work->bytes, (BLOCK_BYTES - fields_of(work->hasher).buffered_bytes) % BLOCK_BYTES);
    hasher_update(work->hasher, filling);
    work->bytes = slice_skip(work->bytes, filling.len);
    struct ctx_fields fields = fields_of(work->hasher);
    uint32_t words[STATE_WORDS_MAX];
    memcpy(words, fields.state, fields.state_words * sizeof *words);
    for (size_t i = 0; i < fields.state_words; i++)
        lanes->state[i][lane] = words[i];
    lanes->work[lane] = work;
    lanes->busy++;
}

static void leave_lane(struct lanes *lanes, size_t lane) {
    struct hashing *work = g_steal_pointer(&lanes->work[lane]);
    struct ctx_fields fields = fields_of(work->hasher);
    uint32_t words[STATE_WORDS_MAX];
    for (size_t i = 0; i < fields.state_words; i++)
        words[i] = lanes->state[i][lane];
    memcpy(fields.state, words, fields.state_words * sizeof *words);
    lanes->busy--;
}

static void count_hashed(struct hashing *work, size_t bytes) {
    struct ctx_fields fields = fields_of(work->hasher);
    uint64_t bits = ((uint64_t)*fields.high_bits << 32 | *fields.low_bits) + 8 * (uint64_t)bytes;
    *fields.low_bits = (uint32_t)bits;
    *fields.high_bits = (uint32_t)(bits >> 32);
    work->bytes = slice_skip(work->bytes, bytes);
}

/* Hashes all lanes until the shortest message has no whole block left. */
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

/* Hashes whole blocks while enough lanes are busy, and leaves the rest in the list. */
static void run_engine(struct engine engine, struct hashing *list, size_t count) {
    struct lanes lanes = {0};
    for (size_t next = 0;;) {
        for (size_t lane = 0; lane < engine.lanes && next < count; lane++)
            if (!lanes.work[lane])
                enter_lane(&lanes, lane, &list[next++]);
        if (lanes.busy < engine.busy_min)
            break;
        run_lanes(&lanes, engine.run_blocks);
    }
    for (size_t lane = 0; lane < engine.lanes; lane++)
        if (lanes.work[lane])
            leave_lane(&lanes, lane);
}

void multibuffer_update(struct hashing *list, size_t count) {
    for (size_t left = count; left > 1;) {
        /* With the longest messages first, the short ones fill the gaps, and all lanes end at about
         * the same time. */
        qsort(list, left, sizeof *list, compare_longest_first);
        while (left && list[left - 1].bytes.len < BLOCK_BYTES)
            left--;
        struct engine engine = choose_engine(list[0].hasher->kind, left);
        if (!engine.lanes)
            break;
        run_engine(engine, list, left);
    }
    for (size_t i = 0; i < count; i++)
        hasher_update(list[i].hasher, list[i].bytes);
}
