#include "src/base/hash/multibuffer.h"

#include <stdlib.h>

#include "src/base/hash/cpu_features.h"
#include "src/base/hash/multibuffer_blocks.h"

enum {
    STATE_WORDS_MAX = 8,
    /* How many lanes must be busy to be faster than hashing one message at a time. */
    MD5_LANES_MIN = 2,
    SHA256_LANES_MIN = 3,
    SHA256_LANES_MIN_WITH_SHA_NI = 8,
};

static size_t break_even_lanes(enum checksum_kind kind) {
    if (kind == CHECKSUM_MD5)
        return MD5_LANES_MIN;
    return processor.has_sha ? SHA256_LANES_MIN_WITH_SHA_NI : SHA256_LANES_MIN;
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
    lane_words state[STATE_WORDS_MAX];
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

/* Frees the lane, and hashes the rest of its message with hasher_update. */
static void leave_lane(struct lanes *lanes, size_t lane) {
    struct hashing *work = g_steal_pointer(&lanes->work[lane]);
    struct ctx_fields fields = fields_of(work->hasher);
    uint32_t words[STATE_WORDS_MAX];
    for (size_t i = 0; i < fields.state_words; i++)
        words[i] = lanes->state[i][lane];
    memcpy(fields.state, words, fields.state_words * sizeof *words);
    hasher_update(work->hasher, work->bytes);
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

void multibuffer_update(struct hashing *list, size_t count) {
    if (count == 0 || !processor.has_avx512 || count < break_even_lanes(list[0].hasher->kind)) {
        for (size_t i = 0; i < count; i++)
            hasher_update(list[i].hasher, list[i].bytes);
        return;
    }
    bool is_md5 = list[0].hasher->kind == CHECKSUM_MD5;
    size_t lanes_min = break_even_lanes(list[0].hasher->kind);
    /* With the longest messages first, the short ones fill the gaps, and all lanes end at about the
     * same time. */
    qsort(list, count, sizeof *list, compare_longest_first);
    struct lanes lanes = {0};
    for (size_t next = 0;;) {
        for (size_t lane = 0; lane < LANES && next < count; lane++)
            if (!lanes.work[lane])
                enter_lane(&lanes, lane, &list[next++]);
        if (lanes.busy < lanes_min)
            break;
        run_lanes(&lanes, is_md5 ? multibuffer_blocks_md5 : multibuffer_blocks_sha256);
    }
    for (size_t lane = 0; lane < LANES; lane++)
        if (lanes.work[lane])
            leave_lane(&lanes, lane);
}
