#include "keys/schema/row.h"

struct slice row_encode(struct arena *arena, struct row row) {
    char versionstamp[sizeof row.versionstamp];
    codec_store(versionstamp, row.versionstamp, sizeof versionstamp);
    return arena_join(arena, row.value, slice_at(versionstamp, sizeof versionstamp));
}

struct row row_decode(struct slice stored) {
    if (!stored.ptr)
        return (struct row){NO_SLICE, VERSIONSTAMP_ABSENT};
    /* A row too short for a versionstamp is damaged. It is returned as present, with a value that
     * no decoder accepts. */
    if (stored.len < sizeof(uint64_t))
        return (struct row){slice_head(stored, 0), UINT64_MAX};
    struct cursor cursor = {.rest = stored};
    struct slice value = cursor_raw(&cursor, stored.len - sizeof(uint64_t));
    return (struct row){value, cursor_fixed(&cursor, sizeof(uint64_t))};
}
