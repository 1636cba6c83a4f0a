#include "src/pack/chunk_store.h"

#include "src/base/log.h"
#include "src/chunk/compress.h"
#include "src/pack/chunk_store_internal.h"
#include "src/pack/lost_records.h"
#include "src/pack/replay.h"

enum {
    SUPERSEDED_BYTES_MAX = 32 * MIB
};

bool blobs_open(const char *folder, bool create, struct blobs **out, struct error *err) {
    struct blobs *blobs = g_new0(struct blobs, 1);
    blobs->folder = g_build_filename(folder, "packs", NULL);
    g_autofree char *index_folder = g_build_filename(folder, "index", NULL);
    if (!(create ? floor_create : floor_open)(&blobs->floor, blobs->folder, err) ||
        !index_open(index_folder, blobs->floor.packs_id, &blobs->index, err) ||
        !replay_packs(&blobs->floor, blobs->index, err) ||
        !losses_find(blobs->index, blobs->folder, err)) {
        blobs_close(blobs);
        return error_wrap(err, "open the chunk store");
    }
    blobs->appender = appender_new(blobs->folder, &blobs->floor, blobs->index);
    blobs->cleaner.folder = blobs->folder;
    blobs->cleaner.floor = &blobs->floor;
    blobs->cleaner.index = blobs->index;
    blobs->cleaner.appender = blobs->appender;
    *out = blobs;
    return true;
}

void blobs_close(struct blobs *blobs) {
    if (!blobs)
        return;
    appender_free(blobs->appender);
    index_close(blobs->index);
    sha_set_clear(&blobs->watched);
    g_free(blobs->folder);
    g_free(blobs);
}

void blobs_note_damage(struct blobs *blobs, const struct sha256 *sha, struct extent extent) {
    bool is_new;
    struct error err;
    if (!losses_mark(blobs->index, sha, extent, &is_new, &err))
        log_error("%s", err.cause);
    blobs->damaged_copies += is_new;
}

/* A record can have its CRC and still not its SHA-256. Only a mark says to look. */
static bool confirm_marked(const struct blob *row, const struct record *record, struct error *err) {
    return !row->is_damaged || record_is_genuine(record) ||
           error_set(err, ERR_CORRUPT, "the record at %u of pack %08x has other bytes",
                     row->extent.offset, row->extent.pack);
}

bool blobs_find_record(struct blobs *blobs, struct pack_reader *reader, const struct sha256 *sha,
                       struct record *out, struct error *err) {
    struct extent tried = {0};
    for (;;) {
        struct blob row;
        if (!index_get(blobs->index, sha, &row, err))
            return false;
        out->extent = row.extent;
        if (!row.extent.length)
            return true;
        /* The cleaner may have moved the record and punched its old place during the read. */
        if (extent_equal(row.extent, tried)) {
            if (err->code == ERR_CORRUPT)
                blobs_note_damage(blobs, sha, tried);
            return error_wrap(err, "chunk %s", sha256_hex(sha).text);
        }
        if (pack_read(reader, blobs->folder, row.extent, sha, out, err) &&
            confirm_marked(&row, out, err))
            return true;
        tried = row.extent;
    }
}

/* One try at anchoring: a record for each chunk to write, then one that restamps the others. */
struct anchoring {
    struct blobs *blobs;
    struct parcel *parcel;
    struct sha256 *reused;
    size_t reused_count;
    uint64_t reused_bytes;
    uint64_t superseded_bytes;
    size_t mended;
    bool last_stayed_plain;
    bool lost_one; /* A chunk to be reused was unlinked before its restamp took effect. */
};

static bool publish_anchoring(struct index_edit *edit, void *context, struct error *err) {
    struct anchoring *anchoring = context;
    for (size_t i = 0; i < anchoring->parcel->count; i++) {
        const struct record *record = &anchoring->parcel->records[i];
        const struct blob *row = index_edit_row(edit, &record->sha, err);
        if (!row)
            return false;
        anchoring->mended += row->is_damaged;
        anchoring->superseded_bytes += row->extent.length;
        if (row->extent.length && !row->is_damaged)
            anchoring->reused_bytes += record->chunk_size;
        if (!index_edit_record(edit, record, err))
            return false;
        sha_set_remove(&anchoring->blobs->watched, &record->sha);
    }
    for (size_t i = 0; i < anchoring->reused_count; i++) {
        struct blob *row = index_edit_row(edit, &anchoring->reused[i], err);
        if (!row)
            return false;
        anchoring->lost_one |= row->extent.length == 0;
        row->is_damaged = false;
        sha_set_remove(&anchoring->blobs->watched, &anchoring->reused[i]);
    }
    return true;
}

static void plan_write(struct anchoring *anchoring, const struct chunk *chunk, uint64_t stamp_ts) {
    struct slice compressed = NO_SLICE;
    if (!anchoring->last_stayed_plain || !compress_looks_random(chunk->bytes))
        compressed = compress_if_smaller(chunk->bytes, parcel_room(anchoring->parcel));
    anchoring->last_stayed_plain = !compressed.ptr;
    struct record record = {
        .kind = compressed.ptr ? RECORD_ZSTD : RECORD_PLAIN,
        .chunk_size = (uint32_t)chunk->bytes.len,
        .written_at_ts = stamp_ts,
        .sha = chunk->sha,
    };
    record_set_payload(&record, compressed.ptr ? compressed : chunk->bytes);
    anchoring->parcel->skips_cache |= chunk->is_bulk;
    parcel_add(anchoring->parcel, &record);
}

static void plan_restamp(struct anchoring *anchoring, uint64_t stamp_ts) {
    struct record record = {.kind = RECORD_RESTAMP, .written_at_ts = stamp_ts};
    size_t len = anchoring->reused_count * sizeof(struct sha256);
    record_set_payload(&record, slice_at(anchoring->reused, len));
    parcel_add(anchoring->parcel, &record);
}

static bool holds_intact(struct blobs *blobs, struct pack_reader *reader,
                         const struct sha256 *sha) {
    struct record record;
    struct error err;
    if (blobs_find_record(blobs, reader, sha, &record, &err))
        return record.extent.length > 0;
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
                   holds_intact(anchoring->blobs, &reader, &chunks[i].sha)) {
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

bool blobs_anchor_some(struct blobs *blobs, const struct chunk *chunks, size_t count,
                       uint64_t stamp_ts, bool *anchored, struct error *err) {
    g_assert(count <= ANCHOR_CHUNKS_MAX);
    size_t total_bytes = 0;
    for (size_t i = 0; i < count; i++)
        total_bytes += chunks[i].bytes.len;
    for (;;) {
        /* A chunk is either written or restamped, so the records are no more than the chunks. */
        AUTO_PARCEL parcel = parcel_new(count, total_bytes + count * sizeof(struct sha256));
        g_autofree struct sha256 *reused = g_new(struct sha256, count);
        struct anchoring anchoring = {.blobs = blobs, .parcel = &parcel, .reused = reused};
        plan_anchoring(&anchoring, chunks, count, stamp_ts, anchored);
        if (parcel.count &&
            !appender_append(blobs->appender, &parcel, publish_anchoring, &anchoring, err))
            return false;
        blobs->mended_copies += anchoring.mended;
        blobs->superseded_bytes += anchoring.superseded_bytes;
        if (!anchoring.lost_one) {
            blobs->deduplicated_bytes += anchoring.reused_bytes;
            return true;
        }
    }
}

bool blobs_anchor(struct blobs *blobs, const struct chunk *chunks, size_t count, uint64_t stamp_ts,
                  struct error *err) {
    bool anchored[ANCHOR_CHUNKS_MAX];
    return blobs_anchor_some(blobs, chunks, count, stamp_ts, anchored, err);
}

bool blobs_holds(struct blobs *blobs, const struct sha256 *sha) {
    struct blob row;
    struct error ignored;
    return index_get(blobs->index, sha, &row, &ignored) && row.extent.length && !row.is_damaged;
}

bool blobs_holds_damaged(struct blobs *blobs, const struct sha256 *sha) {
    struct blob row;
    struct error ignored;
    return index_get(blobs->index, sha, &row, &ignored) && row.is_damaged;
}

void blob_reader_release(struct blob_reader *reader) {
    pack_reader_release(&reader->pack);
    g_clear_pointer(&reader->room, g_free);
}

void blob_reader_trim(struct blob_reader *reader) {
    pack_reader_trim(&reader->pack);
    g_clear_pointer(&reader->room, g_free);
}

static char *find_chunk_room(struct blob_reader *reader, const struct record *record) {
    const struct pack_reader *pack = &reader->pack;
    if (pack->target && pack->target_size == record->chunk_size &&
        pack->target != record->payload.ptr)
        return pack->target;
    if (record->kind == RECORD_ZSTD && !reader->room)
        reader->room = g_malloc(RECORD_PAYLOAD_MAX);
    return reader->room;
}

bool blobs_read(struct blobs *blobs, struct blob_reader *reader, const struct sha256 *sha,
                struct slice *out, struct error *err) {
    struct record record = {0};
    *out = NO_SLICE;
    if (!blobs_find_record(blobs, &reader->pack, sha, &record, err)) {
        blobs->corrupt_reads += err->code == ERR_CORRUPT;
        return false;
    }
    if (!record.extent.length)
        return true;
    *out = record_chunk(&record, find_chunk_room(reader, &record));
    if (out->ptr)
        return true;
    blobs_note_damage(blobs, sha, record.extent);
    blobs->corrupt_reads++;
    return error_set(err, ERR_CORRUPT, "chunk %s does not decompress", sha256_hex(sha).text);
}

bool blobs_list(struct blobs *blobs, const struct sha256 *after, size_t limit, GArray *out,
                struct error *err) {
    return index_list(blobs->index, after, limit, out, err);
}

bool blobs_unlink(struct blobs *blobs, const struct sha256 *shas, size_t count,
                  unlink_judge *may_unlink, void *context, struct error *err) {
    struct index_edit *edit = index_edit_begin(blobs->index);
    for (size_t i = 0; i < count; i++) {
        struct blob *row = index_edit_row(edit, &shas[i], err);
        if (!row) {
            index_edit_abort(edit);
            return false;
        }
        if (row->extent.length && may_unlink(i, row, context))
            row->extent = (struct extent){0};
    }
    index_edit_commit(edit);
    return true;
}

bool blobs_touch(struct blobs *blobs, const struct sha256 *shas, size_t count, uint64_t stamp_ts,
                 struct error *err) {
    struct record record = {.kind = RECORD_RESTAMP, .written_at_ts = stamp_ts};
    record.payload = slice_at(shas, count * sizeof *shas);
    struct index_edit *edit = index_edit_begin(blobs->index);
    bool succeeded = index_edit_record(edit, &record, err);
    (succeeded ? index_edit_commit : index_edit_abort)(edit);
    return succeeded;
}

bool blobs_watch(struct blobs *blobs, const struct sha256 *sha, struct blob *out,
                 struct error *err) {
    if (!index_get(blobs->index, sha, out, err))
        return false;
    if (!out->extent.length)
        return true;
    /* Under the writers' lock, so that each anchor is either in this row or ends the watch. */
    struct index_edit *edit = index_edit_begin(blobs->index);
    sha_set_add(&blobs->watched, sha);
    bool succeeded = index_get(blobs->index, sha, out, err);
    index_edit_abort(edit);
    return succeeded;
}

void blobs_unwatch_all(struct blobs *blobs) {
    sha_set_clear(&blobs->watched);
}

struct dropping {
    struct sha_set *watched;
    size_t dropped;
};

static bool is_still_watched(size_t position G_GNUC_UNUSED, const struct blob *blob,
                             void *context) {
    struct dropping *dropping = context;
    bool is_watched = sha_set_has(dropping->watched, &blob->sha);
    dropping->dropped += is_watched;
    return is_watched;
}

bool blobs_drop_watched(struct blobs *blobs, const struct sha256 *shas, size_t count,
                        size_t *dropped, struct error *err) {
    struct dropping dropping = {&blobs->watched, 0};
    bool succeeded = blobs_unlink(blobs, shas, count, is_still_watched, &dropping, err);
    *dropped = dropping.dropped;
    return succeeded;
}

bool blobs_clean(struct blobs *blobs, const atomic_bool *stop, struct error *err) {
    blobs->superseded_bytes = 0;
    bool succeeded = cleaner_run(&blobs->cleaner, stop, err);
    struct error later;
    succeeded &= store_tidy(index_store(blobs->index), stop, succeeded ? err : &later);
    return succeeded;
}

bool blobs_wants_cleaning(struct blobs *blobs) {
    return blobs->superseded_bytes >= SUPERSEDED_BYTES_MAX;
}

uint64_t blobs_room_bytes(struct blobs *blobs) {
    return store_room_bytes(index_store(blobs->index));
}

struct blob_stats blobs_stats(struct blobs *blobs) {
    struct index_totals totals = index_totals(blobs->index);
    return (struct blob_stats){
        .chunks = totals.chunks,
        .stored_bytes = totals.stored_bytes,
        .newest_ts = totals.newest_ts,
        .deduplicated_bytes = blobs->deduplicated_bytes,
        .corrupt_reads = blobs->corrupt_reads,
        .damaged_copies = blobs->damaged_copies,
        .mended_copies = blobs->mended_copies,
        .returned_bytes = blobs->cleaner.returned_bytes,
        .moved_bytes = blobs->cleaner.moved_bytes,
    };
}
