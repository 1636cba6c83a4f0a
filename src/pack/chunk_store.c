#include "src/pack/chunk_store.h"

#include "src/base/log.h"
#include "src/chunk/compress.h"
#include "src/pack/chunk_store_internal.h"
#include "src/pack/lost_records.h"
#include "src/pack/replay.h"

enum {
    SUPERSEDED_BYTES_MAX = 32 * MIB
};

bool chunk_store_open(const char *folder, bool create, struct chunk_store **out,
                      struct error *err) {
    struct chunk_store *chunk_store = g_new0(struct chunk_store, 1);
    chunk_store->folder = g_build_filename(folder, "packs", NULL);
    chunk_store->cleaner.unpurged = g_hash_table_new(NULL, NULL);
    g_autofree char *index_folder = g_build_filename(folder, "index", NULL);
    if (!(create ? pack_watermark_create : pack_watermark_open)(&chunk_store->pack_watermark,
                                                                chunk_store->folder, err) ||
        !index_open(index_folder, chunk_store->pack_watermark.packs_id, &chunk_store->index, err) ||
        !replay_packs(&chunk_store->pack_watermark, chunk_store->index, err) ||
        !lost_records_find(chunk_store->index, chunk_store->folder, err)) {
        chunk_store_close(chunk_store);
        return error_wrap(err, "open the chunk store");
    }
    chunk_store->appender =
        appender_new(chunk_store->folder, &chunk_store->pack_watermark, chunk_store->index);
    chunk_store->cleaner.folder = chunk_store->folder;
    chunk_store->cleaner.watermark = &chunk_store->pack_watermark;
    chunk_store->cleaner.index = chunk_store->index;
    chunk_store->cleaner.appender = chunk_store->appender;
    *out = chunk_store;
    return true;
}

bool chunk_store_open_on(const char *folder, struct drive_set *drives G_GNUC_UNUSED, bool create,
                         struct chunk_store **out, struct error *err) {
    return chunk_store_open(folder, create, out, err);
}

void chunk_store_close(struct chunk_store *chunk_store) {
    if (!chunk_store)
        return;
    appender_free(chunk_store->appender);
    index_close(chunk_store->index);
    g_hash_table_unref(chunk_store->cleaner.unpurged);
    sha_set_clear(&chunk_store->watched);
    g_free(chunk_store->folder);
    g_free(chunk_store);
}

void chunk_store_note_damage(struct chunk_store *chunk_store, const struct sha256 *sha,
                             struct pack_range pack_range) {
    bool is_new;
    struct error err;
    if (!lost_records_mark(chunk_store->index, sha, pack_range, &is_new, &err))
        log_error("%s", err.cause);
    chunk_store->damaged_copies += is_new;
}

/* A record can pass its CRC and still not match its SHA-256. The SHA-256 is checked only if the row
 * is marked as damaged. */
static bool check_sha_if_marked(const struct indexed_chunk *row, const struct record *record,
                                struct error *err) {
    return !row->is_damaged || record_matches_sha(record) ||
           error_set(err, ERR_CORRUPT, "the record at %u of pack %08x has other bytes",
                     row->pack_range.offset, row->pack_range.pack);
}

bool chunk_store_find_record(struct chunk_store *chunk_store, struct pack_reader *reader,
                             const struct sha256 *sha, struct record *out, struct error *err) {
    struct pack_range tried = {0};
    for (;;) {
        struct indexed_chunk row;
        if (!index_get(chunk_store->index, sha, &row, err))
            return false;
        out->pack_range = row.pack_range;
        if (!row.pack_range.length)
            return true;
        /* The cleaner may have moved the record and punched its old place during the read. */
        if (pack_range_equal(row.pack_range, tried)) {
            if (err->code == ERR_CORRUPT)
                chunk_store_note_damage(chunk_store, sha, tried);
            return error_wrap(err, "chunk %s", sha256_hex(sha).text);
        }
        if (pack_read(reader, chunk_store->folder, row.pack_range, sha, out, err) &&
            check_sha_if_marked(&row, out, err))
            return true;
        tried = row.pack_range;
    }
}

/* One try at anchoring. Its batch has a record for each chunk that must be written, and then one
 * restamp for all the chunks that are reused. */
struct anchoring {
    struct chunk_store *chunk_store;
    struct record_batch *batch;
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
    if (!anchoring->last_stayed_plain || !compress_looks_random(chunk->bytes))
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

static void plan_anchoring(struct anchoring *anchoring, const struct chunk *chunks, size_t count,
                           uint64_t stamp_ts, bool *anchored) {
    AUTO_PACK_READER reader = {0};
    for (size_t i = 0; i < count; i++) {
        anchored[i] = true;
        size_t first = chunk_first_position(chunks, i);
        if (first < i && anchored[first]) {
            anchoring->reused_bytes += chunks[i].bytes.len;
        } else if (!chunks[i].is_written_anew &&
                   holds_intact(anchoring->chunk_store, &reader, &chunks[i].sha)) {
            anchoring->reused[anchoring->reused_count++] = chunks[i].sha;
            anchoring->reused_bytes += chunks[i].bytes.len;
        } else if (chunks[i].bytes.ptr) {
            plan_write(anchoring, &chunks[i], stamp_ts);
        } else {
            anchored[i] = false;
        }
    }
    if (anchoring->reused_count)
        plan_restamp(anchoring, stamp_ts);
}

bool chunk_store_anchor_some(struct chunk_store *chunk_store, const struct chunk *chunks,
                             size_t count, uint64_t stamp_ts, bool *anchored, struct error *err) {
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
            .chunk_store = chunk_store, .batch = &batch, .reused = reused};
        plan_anchoring(&anchoring, chunks, count, stamp_ts, anchored);
        if (batch.count &&
            !appender_append(chunk_store->appender, &batch, publish_anchoring, &anchoring, err))
            return false;
        chunk_store->mended_copies += anchoring.mended;
        chunk_store->superseded_bytes += anchoring.superseded_bytes;
        if (!anchoring.must_retry) {
            chunk_store->deduplicated_bytes += anchoring.reused_bytes;
            return true;
        }
    }
}

bool chunk_store_anchor(struct chunk_store *chunk_store, const struct chunk *chunks, size_t count,
                        uint64_t stamp_ts, struct error *err) {
    bool anchored[ANCHOR_CHUNKS_MAX];
    return chunk_store_anchor_some(chunk_store, chunks, count, stamp_ts, anchored, err);
}

bool chunk_store_holds(struct chunk_store *chunk_store, const struct sha256 *sha) {
    struct indexed_chunk row;
    struct error ignored;
    return index_get(chunk_store->index, sha, &row, &ignored) && row.pack_range.length &&
           !row.is_damaged;
}

bool chunk_store_holds_damaged(struct chunk_store *chunk_store, const struct sha256 *sha) {
    struct indexed_chunk row;
    struct error ignored;
    return index_get(chunk_store->index, sha, &row, &ignored) && row.is_damaged;
}

void stored_chunk_reader_release(struct stored_chunk_reader *reader) {
    pack_reader_release(&reader->pack);
    g_clear_pointer(&reader->decompressed, g_free);
}

void stored_chunk_reader_trim(struct stored_chunk_reader *reader) {
    pack_reader_trim(&reader->pack);
    g_clear_pointer(&reader->decompressed, g_free);
}

static char *find_chunk_buffer(struct stored_chunk_reader *reader, const struct record *record) {
    const struct pack_reader *pack = &reader->pack;
    if (pack->target && pack->target_size == record->chunk_size &&
        pack->target != record->payload.ptr)
        return pack->target;
    if (record->kind == RECORD_ZSTD && !reader->decompressed)
        reader->decompressed = g_malloc(RECORD_PAYLOAD_MAX);
    return reader->decompressed;
}

bool chunk_store_read(struct chunk_store *chunk_store, struct stored_chunk_reader *reader,
                      const struct sha256 *sha, struct slice *out, struct error *err) {
    struct record record = {0};
    *out = NO_SLICE;
    if (!chunk_store_find_record(chunk_store, &reader->pack, sha, &record, err)) {
        chunk_store->corrupt_reads += err->code == ERR_CORRUPT;
        return false;
    }
    if (!record.pack_range.length)
        return true;
    *out = record_chunk(&record, find_chunk_buffer(reader, &record));
    if (out->ptr)
        return true;
    chunk_store_note_damage(chunk_store, sha, record.pack_range);
    chunk_store->corrupt_reads++;
    return error_set(err, ERR_CORRUPT, "chunk %s does not decompress", sha256_hex(sha).text);
}

bool chunk_store_list(struct chunk_store *chunk_store, const struct sha256 *after, size_t limit,
                      GArray *out, struct error *err) {
    return index_list(chunk_store->index, after, limit, out, err);
}

bool chunk_store_unlink(struct chunk_store *chunk_store, const struct sha256 *shas, size_t count,
                        unlink_filter_fn *may_unlink, void *context, struct error *err) {
    struct index_edit *edit = index_edit_begin(chunk_store->index);
    for (size_t i = 0; i < count; i++) {
        struct indexed_chunk *row = index_edit_row(edit, &shas[i], err);
        if (!row) {
            index_edit_abort(edit);
            return false;
        }
        if (row->pack_range.length && may_unlink(i, row, context))
            row->pack_range = (struct pack_range){0};
    }
    index_edit_commit(edit);
    return true;
}

bool chunk_store_touch(struct chunk_store *chunk_store, const struct sha256 *shas, size_t count,
                       uint64_t stamp_ts, struct error *err) {
    struct record record = {.kind = RECORD_RESTAMP, .written_at_ts = stamp_ts};
    record.payload = slice_at(shas, count * sizeof *shas);
    struct index_edit *edit = index_edit_begin(chunk_store->index);
    bool succeeded = index_edit_record(edit, &record, err);
    (succeeded ? index_edit_commit : index_edit_abort)(edit);
    return succeeded;
}

bool chunk_store_watch(struct chunk_store *chunk_store, const struct sha256 *sha,
                       struct indexed_chunk *out, struct error *err) {
    if (!index_get(chunk_store->index, sha, out, err))
        return false;
    if (!out->pack_range.length)
        return true;
    /* Under the writers' lock, so that each anchor is either in this row or ends the watch. */
    struct index_edit *edit = index_edit_begin(chunk_store->index);
    sha_set_add(&chunk_store->watched, sha);
    bool succeeded = index_get(chunk_store->index, sha, out, err);
    index_edit_abort(edit);
    return succeeded;
}

void chunk_store_unwatch_all(struct chunk_store *chunk_store) {
    sha_set_clear(&chunk_store->watched);
}

struct drop_context {
    struct sha_set *watched;
    size_t dropped;
};

static bool is_still_watched(size_t position G_GNUC_UNUSED, const struct indexed_chunk *row,
                             void *context) {
    struct drop_context *drop_context = context;
    bool is_watched = sha_set_has(drop_context->watched, &row->sha);
    drop_context->dropped += is_watched;
    return is_watched;
}

bool chunk_store_drop_watched(struct chunk_store *chunk_store, const struct sha256 *shas,
                              size_t count, size_t *dropped, struct error *err) {
    struct drop_context drop_context = {&chunk_store->watched, 0};
    bool succeeded =
        chunk_store_unlink(chunk_store, shas, count, is_still_watched, &drop_context, err);
    *dropped = drop_context.dropped;
    return succeeded;
}

bool chunk_store_clean(struct chunk_store *chunk_store, const atomic_bool *stop,
                       struct error *err) {
    chunk_store->superseded_bytes = 0;
    bool succeeded = cleaner_run(&chunk_store->cleaner, stop, err);
    struct error later;
    succeeded &=
        store_compact_if_due(index_store(chunk_store->index), stop, succeeded ? err : &later);
    return succeeded;
}

bool chunk_store_purge(struct chunk_store *chunk_store, const atomic_bool *stop,
                       struct error *err) {
    chunk_store->superseded_bytes = 0;
    return cleaner_purge(&chunk_store->cleaner, stop, err);
}

bool chunk_store_wants_cleaning(struct chunk_store *chunk_store) {
    return chunk_store->superseded_bytes >= SUPERSEDED_BYTES_MAX;
}

uint64_t chunk_store_room_bytes(struct chunk_store *chunk_store) {
    return store_room_bytes(index_store(chunk_store->index));
}

bool chunk_store_needs_drive(struct chunk_store *chunk_store, const struct drive *drive) {
    return chunk_store_drive_bytes(chunk_store, drive) > 0;
}

uint64_t chunk_store_drive_bytes(struct chunk_store *chunk_store, const struct drive *drive) {
    return drive->is_built_in ? index_totals(chunk_store->index).stored_bytes : 0;
}

struct chunk_stats chunk_store_stats(struct chunk_store *chunk_store) {
    struct index_totals totals = index_totals(chunk_store->index);
    return (struct chunk_stats){
        .chunks = totals.chunks,
        .stored_bytes = totals.stored_bytes,
        .newest_ts = totals.newest_ts,
        .least_copies = totals.chunks ? 1 : SIZE_MAX,
        .deduplicated_bytes = chunk_store->deduplicated_bytes,
        .corrupt_reads = chunk_store->corrupt_reads,
        .damaged_copies = chunk_store->damaged_copies,
        .mended_copies = chunk_store->mended_copies,
        .returned_bytes = chunk_store->cleaner.returned_bytes,
        .moved_bytes = chunk_store->cleaner.moved_bytes,
    };
}
