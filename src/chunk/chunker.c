/* The chunker uses FastCDC's sizes and its two limits, which draw chunks towards the normal size.
 * It does not use FastCDC's rolling hash, which takes a step for each byte. Instead, vector code
 * picks about one position in 256 as a candidate, from the 8 bytes before it. A candidate is a cut
 * if the CRC of the 64 bytes before it is below the limit. */
#include "src/chunk/chunker.h"

#include "src/base/hash/cpu_features.h"
#include "src/base/hash/crc.h"

enum {
    WINDOW = 64,
    CANDIDATE = 0xff,
    STRICT_LIMIT = 1 << 24,
    LOOSE_LIMIT = 1 << 26,
    MARKS_AT_ONCE = 2 * KIB,
};
/* With these factors, a sequence of one repeated byte never yields a candidate. */
#define FAR_FACTOR 0x9e3779b1U
#define NEAR_FACTOR 0x85ebca6bU
#define MIX(far, near) ((far)*FAR_FACTOR + (near)*NEAR_FACTOR)

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);
typedef uint32_t words __attribute__((vector_size(32), aligned(1), may_alias));
typedef uint32_t word __attribute__((aligned(1), may_alias));

/* marks[i] gets the top byte of the mix of the two words that end at first_end + i. */
static inline __attribute__((always_inline)) void mark(const char *first_end, size_t count,
                                                       uint8_t *marks) {
    size_t done = 0;
    for (; done + sizeof(words) <= count; done += sizeof(words)) {
        words tops = {0};
#pragma GCC unroll 4
        for (int shift = 0; shift < 4; shift++) {
            const char *end = first_end + done + shift;
            tops |= MIX(*(const words *)(end - 8), *(const words *)(end - 4)) >> 24 << 8 * shift;
        }
        *(words *)(marks + done) = tops;
    }
    for (; done < count; done++) {
        const char *end = first_end + done;
        marks[done] = MIX(*(const word *)(end - 8), *(const word *)(end - 4)) >> 24;
    }
}

AVX2_CODE static void mark_with_avx2(const char *first_end, size_t count, uint8_t *marks) {
    mark(first_end, count, marks);
}

/* Returns the first length in (from, to] that is a cut under this limit, or 0 if there is none. */
static size_t find_cut(const char *bytes, size_t from, size_t to, uint32_t limit) {
    uint8_t marks[MARKS_AT_ONCE];
    for (size_t first = from + 1; first <= to; first += sizeof marks) {
        size_t count = MIN(to + 1 - first, sizeof marks);
        if (processor.has_avx2)
            mark_with_avx2(bytes + first, count, marks);
        else
            mark(bytes + first, count, marks);
        for (const uint8_t *at = marks; (at = memchr(at, CANDIDATE, (size_t)(marks + count - at)));
             at++) {
            size_t len = first + (size_t)(at - marks);
            if (crc_32c(0, slice_at(bytes + len - WINDOW, WINDOW)) < limit)
                return len;
        }
    }
    return 0;
}

size_t chunker_cut(struct slice bytes, bool at_end) {
    size_t longest = MIN(bytes.len, CHUNK_MAX);
    size_t cut = find_cut(bytes.ptr, CHUNK_MIN, MIN(longest, CHUNK_NORMAL), STRICT_LIMIT);
    if (!cut)
        cut = find_cut(bytes.ptr, CHUNK_NORMAL, longest, LOOSE_LIMIT);
    if (!cut && (at_end || longest == CHUNK_MAX))
        cut = longest;
    return cut;
}
