#include "src/chunk/chunk.h"

#include "src/base/hash/multibuffer.h"

void chunks_hash(struct chunk *chunks, size_t count) {
    g_autofree struct hasher *hashers = g_new(struct hasher, count);
    g_autofree struct hashing *list = g_new(struct hashing, count);
    for (size_t i = 0; i < count; i++) {
        hasher_start(&hashers[i], CHECKSUM_SHA256);
        list[i] = (struct hashing){&hashers[i], chunks[i].bytes};
    }
    multibuffer_update(list, count);
    for (size_t i = 0; i < count; i++)
        memcpy(chunks[i].sha.bytes, hasher_finish(&hashers[i]).bytes, sizeof chunks[i].sha.bytes);
}

size_t chunk_first_position(const struct chunk *chunks, size_t position) {
    size_t first = 0;
    while (!sha256_equal(&chunks[first].sha, &chunks[position].sha))
        first++;
    return first;
}
