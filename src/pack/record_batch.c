#include "src/pack/record_batch.h"

static size_t round_to_block(size_t len) {
    return (len + SLAB_ALIGNMENT - 1) / SLAB_ALIGNMENT * SLAB_ALIGNMENT;
}

struct parcel parcel_new(size_t count, size_t payload_bytes) {
    size_t capacity = round_to_block(count * RECORD_HEADER_SIZE + payload_bytes);
    return (struct parcel){
        .slab = slab_take(capacity), .capacity = capacity, .records = g_new(struct record, count)};
}

void parcel_release(struct parcel *parcel) {
    slab_release(&parcel->slab);
    g_clear_pointer(&parcel->records, g_free);
}

char *parcel_room(const struct parcel *parcel) {
    return parcel->slab.bytes + parcel->len + RECORD_HEADER_SIZE;
}

void parcel_add(struct parcel *parcel, const struct record *record) {
    char *room = parcel_room(parcel);
    parcel->len += RECORD_HEADER_SIZE + record->payload.len;
    g_assert(parcel->len <= parcel->capacity);
    if (record->payload.len && record->payload.ptr != room)
        memcpy(room, record->payload.ptr, record->payload.len);
    struct record *copy = &parcel->records[parcel->count++];
    *copy = *record;
    copy->payload.ptr = room;
}

struct slice parcel_place(struct parcel *parcel, uint32_t pack, uint32_t *offset, bool is_padded) {
    size_t len = parcel->len;
    if (is_padded) {
        *offset = (uint32_t)round_to_block(*offset);
        len = round_to_block(len);
        memset(parcel->slab.bytes + parcel->len, 0, len - parcel->len);
    }
    uint32_t at = 0;
    for (struct record *record = parcel->records; record < parcel->records + parcel->count;
         record++) {
        uint32_t length = (uint32_t)(RECORD_HEADER_SIZE + record->payload.len);
        record->extent = (struct extent){pack, *offset + at, length};
        record_write_header(record, parcel->slab.bytes + at);
        at += length;
    }
    *offset += (uint32_t)len;
    return slice_at(parcel->slab.bytes, len);
}
