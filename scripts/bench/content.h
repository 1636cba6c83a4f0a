/* content.h: the bytes of the load's objects. No object repeats a chunk of another, so
 * deduplication cannot shortcut a PUT, and any range can be made again to check a read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WINDOW = 256 << 10
};

/* SplitMix64's output function. */
static inline uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* Text is words from a short list, and zstd shrinks it to a third. Other bytes are random. */
void content_init(uint64_t object_size, bool is_text);
/* At most a WINDOW of bytes, which last until the next call. */
const char *content_at(uint64_t object, uint64_t offset, size_t len);
