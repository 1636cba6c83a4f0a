/* This file has the functions of chunk_store.h that anchor chunks. */
#include "src/base/log.h"
#include "src/chunk/compress.h"
#include "src/pack/chunk_store_internal.h"
#include "src/pack/mirror_read.h"

/* One try at anchoring. Its batch has a record for each chunk that must be written, and then one
 * restamp for all the chunks that are reused. */
struct anchoring {
    struct chunk_store *chunk_store;
    struct record_batch *batch;
    struct drive_view view;
    size_t plain_bytes_min;
    size_t least_copies; /* Of the chunks that are reused. */
    struct sha256 *reused;
    size_t reused_count;
    uint64_t reused_bytes;
    uint64_t superseded_bytes;
    size_t mended;
    bool last_stayed_plain;
    bool must_retry; /* A chunk to be reused was unlinked before its restamp took effect. */
};

static bool publish_anchoring(struct index_edit *edit, void *context, struct error *err) {
    struct anchoring *anchoring = context;
    for (size_t i = 0; i < anchoring->batch->count; i++) {
        const struct record *record = &anchoring->batch->records[i];
        const struct indexed_chunk *row = index_edit_row(edit, &record->sha, err);
        if (!row)
            return false;
        anchoring->mended += row->is_damaged;
        anchoring->superseded_bytes += row->pack_range.length;
        if (row->pack_range.length && !row->is_damaged)
            anchoring->reused_bytes += record->chunk_size;
        if (!index_edit_record(edit, record, err))
            return false;
        sha_set_remove(&anchoring->chunk_store->watched, &record->sha);
    }
    for (size_t i = 0; i < anchoring->reused_count; i++) {
        struct indexed_chunk *row = index_edit_row(edit, &anchoring->reused[i], err);
        if (!row)
            return false;
        anchoring->must_retry |= row->pack_range.length == 0;
        row->is_damaged = false;
        sha_set_remove(&anchoring->chunk_store->watched, &anchoring->reused[i]);
    }
    return true;
}

static void plan_write(struct anchoring *anchoring, const struct chunk *chunk, uint64_t stamp_ts) {
    struct slice compressed = NO_SLICE;
    if (chunk->bytes.len < anchoring->plain_bytes_min &&
        (!anchoring->last_stayed_plain || !compress_looks_random(chunk->bytes)))
        compressed = compress_if_smaller(chunk->bytes, record_batch_next_payload(anchoring->batch));
    anchoring->last_stayed_plain = !compressed.ptr;
    struct record record = {
        .kind = compressed.ptr ? RECORD_ZSTD : RECORD_PLAIN,
        .chunk_size = (uint32_t)chunk->bytes.len,
        .written_at_ts = stamp_ts,
        .sha = chunk->sha,
    };
    record_set_payload(&record, compressed.ptr ? compressed : chunk->bytes);
    anchoring->batch->skips_cache |= chunk->is_bulk;
    record_batch_add(anchoring->batch, &record);
}

static void plan_restamp(struct anchoring *anchoring, uint64_t stamp_ts) {
    struct record record = {.kind = RECORD_RESTAMP, .written_at_ts = stamp_ts};
    size_t len = anchoring->reused_count * sizeof(struct sha256);
    record_set_payload(&record, slice_at(anchoring->reused, len));
    record_batch_add(anchoring->batch, &record);
}

static bool holds_intact(struct chunk_store *chunk_store, struct pack_reader *reader,
                         const struct sha256 *sha) {
    struct record record;
    struct error err;
    if (chunk_store_find_record(chunk_store, reader, sha, &record, &err))
        return record.pack_range.length > 0;
    log_warning("a copy cannot be used again: %s", err.cause);
    return false;
}

/* A chunk is reused only if that leaves it as safe as a new record would. */
static bool may_reuse(struct anchoring *anchoring, struct pack_reader *reader,
                      const struct sha256 *sha) {
    struct mirror_table *table = &anchoring->chunk_store->mirrors;
    const struct drive_view *view = &anchoring->view;
    if (!table->has_mirrors && view->active == BUILT_IN_BIT)
        return holds_intact(anchoring->chunk_store, reader, sha);
    struct indexed_chunk row;
    struct error ignored;
    if (!index_get(table->index, sha, &row, &ignored) || !row.pack_range.length || row.is_damaged)
        return false;
    size_t needed = MAX(mirror_plan_width(view, view->roomy), 1);
    drive_mask drives = mirror_table_get(table, row.pack_range.pack).on.whole & view->sound;
    if (mirror_count(drives) < needed)
        return false;
    size_t copies =
        mirror_count(mirror_read_survey(table, drives, row.pack_range, sha, SURVEY_CRC).intact);
    if (copies < needed)
        return false;
    anchoring->least_copies = MIN(anchoring->least_copies, copies);
    return true;
}

static void plan_anchoring(struct anchoring *anchoring, const struct chunk *chunks, size_t count,
                           uint64_t stamp_ts, bool *anchored) {
    AUTO_PACK_READER reader = {0};
    for (size_t i = 0; i < count; i++) {
        anchored[i] = true;
        size_t first = chunk_first_position(chunks, i);
        if (first < i && anchored[first]) {
            anchoring->reused_bytes += chunks[i].bytes.len;
        } else if (!chunks[i].is_written_anew && may_reuse(anchoring, &reader, &chunks[i].sha)) {
            anchoring->reused[anchoring->reused_count++] = chunks[i].sha;
            anchoring->reused_bytes += chunks[i].bytes.len;
        } else if (chunks[i].bytes.ptr) {
            plan_write(anchoring, &chunks[i], stamp_ts);
        } else {
            anchored[i] = false;
        }
    }
    /* A node that is full must still vouch for what it holds, or no other could drop a copy. */
    anchoring->batch->uses_reserve = anchoring->batch->count == 0 && !anchoring->view.roomy;
    if (anchoring->reused_count)
        plan_restamp(anchoring, stamp_ts);
}

bool chunk_store_land(struct chunk_store *chunk_store, const struct chunk *chunks, size_t count,
                      uint64_t stamp_ts, size_t plain_bytes_min, bool *anchored, bool *is_degraded,
                      struct error *err) {
    g_assert(count <= ANCHOR_CHUNKS_MAX);
    size_t total_bytes = 0;
    for (size_t i = 0; i < count; i++)
        total_bytes += chunks[i].bytes.len;
    for (;;) {
        /* A chunk is either written or restamped, so the records are no more than the chunks. */
        AUTO_RECORD_BATCH batch =
            record_batch_new(count, total_bytes + count * sizeof(struct sha256));
        g_autofree struct sha256 *reused = g_new(struct sha256, count);
        struct anchoring anchoring = {
            .chunk_store = chunk_store,
            .batch = &batch,
            .view = mirror_table_view(&chunk_store->mirrors),
            .plain_bytes_min = plain_bytes_min,
            .least_copies = SIZE_MAX,
            .reused = reused,
        };
        plan_anchoring(&anchoring, chunks, count, stamp_ts, anchored);
        if (batch.count &&
            !appender_append(chunk_store->appender, &batch, publish_anchoring, &anchoring, err))
            return false;
        *is_degraded |= batch.count && MIN(batch.copies, anchoring.least_copies) <
                                           mirror_plan_asked(&anchoring.view);
        chunk_store->mended_copies += anchoring.mended;
        chunk_store->superseded_bytes += anchoring.superseded_bytes;
        if (!anchoring.must_retry) {
            chunk_store->deduplicated_bytes += anchoring.reused_bytes;
            return true;
        }
    }
}

bool chunk_store_anchor_some(struct chunk_store *chunk_store, const struct chunk *chunks,
                             size_t count, uint64_t stamp_ts, bool *anchored, struct error *err) {
    bool is_degraded = false;
    return chunk_store_land(chunk_store, chunks, count, stamp_ts, SIZE_MAX, anchored, &is_degraded,
                            err);
}

bool chunk_store_anchor(struct chunk_store *chunk_store, const struct chunk *chunks, size_t count,
                        uint64_t stamp_ts, struct error *err) {
    bool anchored[ANCHOR_CHUNKS_MAX];
    return chunk_store_anchor_some(chunk_store, chunks, count, stamp_ts, anchored, err);
}
