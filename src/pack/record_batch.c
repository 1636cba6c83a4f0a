#include "src/pack/record_batch.h"

static size_t round_to_block(size_t len) {
    return (len + SLAB_ALIGNMENT - 1) / SLAB_ALIGNMENT * SLAB_ALIGNMENT;
}

struct record_batch record_batch_new(size_t count, size_t payload_bytes) {
    size_t capacity = round_to_block(count * RECORD_HEADER_SIZE + payload_bytes);
    return (struct record_batch){
        .slab = slab_take(capacity), .capacity = capacity, .records = g_new(struct record, count)};
}

void record_batch_release(struct record_batch *batch) {
    slab_release(&batch->slab);
    g_clear_pointer(&batch->records, g_free);
}

char *record_batch_next_payload(const struct record_batch *batch) {
    return batch->slab.bytes + batch->len + RECORD_HEADER_SIZE;
}

void record_batch_add(struct record_batch *batch, const struct record *record) {
    char *payload = record_batch_next_payload(batch);
    batch->len += RECORD_HEADER_SIZE + record->payload.len;
    g_assert(batch->len <= batch->capacity);
    if (record->payload.len && record->payload.ptr != payload)
        memcpy(payload, record->payload.ptr, record->payload.len);
    struct record *copy = &batch->records[batch->count++];
    *copy = *record;
    copy->payload.ptr = payload;
}

struct slice record_batch_place(struct record_batch *batch, uint32_t pack, uint32_t *offset,
                                bool is_padded) {
    size_t len = batch->len;
    if (is_padded) {
        *offset = (uint32_t)round_to_block(*offset);
        len = round_to_block(len);
        memset(batch->slab.bytes + batch->len, 0, len - batch->len);
    }
    uint32_t at = 0;
    for (struct record *record = batch->records; record < batch->records + batch->count; record++) {
        uint32_t length = (uint32_t)(RECORD_HEADER_SIZE + record->payload.len);
        record->pack_range = (struct pack_range){pack, *offset + at, length};
        record->payload.ptr = batch->slab.bytes + at + RECORD_HEADER_SIZE;
        record_write_header(record, batch->slab.bytes + at);
        at += length;
    }
    *offset += (uint32_t)len;
    return slice_at(batch->slab.bytes, len);
}
