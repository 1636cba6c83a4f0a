#include "src/backup/checked_file.h"

#include "src/base/hash/crc.h"

enum {
    CRC_BYTES = 4
};

struct slice checked_file_end(struct arena *arena, GString *value) {
    codec_put_fixed(value, crc_32c(0, slice_of_string(value)), CRC_BYTES);
    return arena_take(arena, value);
}

struct cursor checked_file_open(struct slice content) {
    struct cursor whole = {.rest = content};
    struct slice value = cursor_raw(&whole, content.len - MIN(content.len, CRC_BYTES));
    bool is_intact = cursor_fixed(&whole, CRC_BYTES) == crc_32c(0, value) && cursor_done(&whole);
    return is_intact ? value_open(value) : (struct cursor){.failed = true};
}
