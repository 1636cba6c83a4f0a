#include "tests/unit/support/near_copies.h"

struct slice prose(uint32_t variety, size_t len) {
    char *letters = (char *)noise(variety, len).ptr;
    for (size_t i = 0; i < len; i++)
        letters[i] = (char)('a' + (uint8_t)letters[i] / 16);
    return slice_at(letters, len);
}

struct slice edit_every(struct slice bytes, size_t stride) {
    char *edited = (char *)arena_copy(&scratch, bytes).ptr;
    for (size_t at = 0; at < bytes.len; at += stride) {
        char *byte = &edited[at + any_below(MIN(stride, bytes.len - at))];
        *byte = (char)(*byte + 1);
    }
    return slice_at(edited, bytes.len);
}
