#include "src/placement/repair/scrub_row.h"

#include "keys/schema/value.h"
#include "src/pack/chunk_store_internal.h"

#define SCRUB_KEY SLICE("!local|scrub")

bool scrub_row_load(struct chunk_store *chunk_store, struct scrub_row *out) {
    AUTO_ARENA arena = {0};
    struct slice value;
    struct error ignored;
    if (!snapshot_get(store_latest(index_store(chunk_store->index)), SCRUB_KEY, &arena, &value,
                      &ignored))
        return false;
    struct cursor cursor = value_open(value);
    *out = (struct scrub_row){0};
    out->is_running = cursor_at_most(&cursor, 1);
    out->has_failed = cursor_at_most(&cursor, 1);
    out->began_ms = cursor_varint(&cursor);
    out->last_ended_ms = cursor_varint(&cursor);
    out->chunks.pack = (uint32_t)cursor_at_most(&cursor, UINT32_MAX);
    out->chunks.offset = (uint32_t)cursor_at_most(&cursor, UINT32_MAX);
    out->chunks.last_pack = (uint32_t)cursor_at_most(&cursor, UINT32_MAX);
    out->chunks.chunks = cursor_varint(&cursor);
    out->chunks.bytes = cursor_varint(&cursor);
    out->chunks.damaged_chunks = cursor_varint(&cursor);
    out->after_extent = cursor_has_more(&cursor) ? cursor_varint(&cursor) : 0;
    return cursor_done(&cursor);
}

void scrub_row_save(struct chunk_store *chunk_store, const struct scrub_row *row) {
    const struct verification *chunks = &row->chunks;
    const uint64_t fields[] = {row->is_running,       row->has_failed, row->began_ms,
                               row->last_ended_ms,    chunks->pack,    chunks->offset,
                               chunks->last_pack,     chunks->chunks,  chunks->bytes,
                               chunks->damaged_chunks};
    g_autoptr(GString) value = value_begin();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        codec_put_varint(value, fields[i]);
    if (row->after_extent && row->after_extent != UINT64_MAX)
        codec_put_varint(value, row->after_extent);
    g_autoptr(batch_t) batch = batch_new();
    batch_put(batch, SCRUB_KEY, slice_of_string(value));
    store_write(index_store(chunk_store->index), batch);
}
