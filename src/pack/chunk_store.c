#include "src/pack/chunk_store.h"

#include "src/base/log.h"
#include "src/pack/chunk_store_internal.h"
#include "src/pack/lost_records.h"
#include "src/pack/mirror_read.h"
#include "src/pack/replay.h"

enum {
    SUPERSEDED_BYTES_MAX = 32 * MIB
};

bool chunk_store_open_on(const char *folder, struct drive_set *drives, bool create,
                         struct chunk_store **out, struct error *err) {
    struct chunk_store *chunk_store = g_new0(struct chunk_store, 1);
    struct pack_watermark *watermark = &chunk_store->pack_watermark;
    struct mirror_table *table = &chunk_store->mirrors;
    chunk_store->folder = drive_set_built_in(drives)->packs;
    chunk_store->cleaner.unpurged = g_hash_table_new(NULL, NULL);
    g_autofree char *index_folder = g_build_filename(folder, "index", NULL);
    if (!pack_watermark_open_on(watermark, drives, create, err) ||
        !index_open(index_folder, watermark->packs_id, &chunk_store->index, err) ||
        !mirror_table_open(table, drives, chunk_store->index, err) ||
        !replay_packs(watermark, table, err) || !lost_records_find(table, err)) {
        chunk_store_close(chunk_store);
        return error_wrap(err, "open the chunk store");
    }
    chunk_store->appender = appender_new(table, watermark);
    chunk_store->cleaner.table = table;
    chunk_store->cleaner.watermark = watermark;
    chunk_store->cleaner.index = chunk_store->index;
    chunk_store->cleaner.appender = chunk_store->appender;
    *out = chunk_store;
    return true;
}

bool chunk_store_open(const char *folder, bool create, struct chunk_store **out,
                      struct error *err) {
    g_autofree char *packs = g_build_filename(folder, "packs", NULL);
    struct drive_set *drives = drive_set_new(packs, 0);
    if (!chunk_store_open_on(folder, drives, create, out, err)) {
        drive_set_free(drives);
        return false;
    }
    (*out)->own_drives = drives;
    return true;
}

void chunk_store_close(struct chunk_store *chunk_store) {
    if (!chunk_store)
        return;
    appender_free(chunk_store->appender);
    mirror_table_close(&chunk_store->mirrors);
    index_close(chunk_store->index);
    g_hash_table_unref(chunk_store->cleaner.unpurged);
    sha_set_clear(&chunk_store->watched);
    drive_set_free(chunk_store->own_drives);
    g_free(chunk_store);
}

void chunk_store_set_copies(struct chunk_store *chunk_store, size_t copies) {
    chunk_store->mirrors.wanted_copies = copies;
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
        if (mirror_read(&chunk_store->mirrors, reader, row.pack_range, sha, out, err) &&
            check_sha_if_marked(&row, out, err))
            return true;
        tried = row.pack_range;
    }
}

static bool is_within_reach(struct mirror_table *table, uint32_t pack) {
    if (!table->has_mirrors)
        return true;
    struct drive_view view = mirror_table_view(table);
    return mirror_table_get(table, pack).on.present & (view.readable | view.awaited);
}

bool chunk_store_holds(struct chunk_store *chunk_store, const struct sha256 *sha) {
    struct indexed_chunk row;
    struct error ignored;
    return index_get(chunk_store->index, sha, &row, &ignored) && row.pack_range.length &&
           !row.is_damaged && is_within_reach(&chunk_store->mirrors, row.pack_range.pack);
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

/* Rows that are marked as damaged count too, since nothing has taken their place. */
static bool may_have_rows(struct index *index, uint32_t pack) {
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, index, pack, 0);
    struct error ignored;
    return pack_range_walk_next(&walk, &(struct pack_range){0}, &(struct sha256){0}) ||
           !pack_range_walk_status(&walk, &ignored);
}

/* Dead files count too while they can be removed, so that a drained drive keeps no deleted bytes.
 */
bool chunk_store_needs_drive(struct chunk_store *chunk_store, const struct drive *drive) {
    struct mirror_table *table = &chunk_store->mirrors;
    bool is_sound = drive_is_sound(drive);
    if (is_sound && !(table->scanned & DRIVE_BIT(drive)))
        return true;
    /* Every mirror of a pack that the index has never seen may lie on such drives. */
    struct drive_view view = mirror_table_view(table);
    drive_mask unindexed = table->unindexed & view.existing;
    if (unindexed & DRIVE_BIT(drive) &&
        mirror_count(unindexed) >= mirror_plan_width(&view, view.existing & ~BUILT_IN_BIT))
        return true;
    g_autoptr(GArray) packs = mirror_table_list(table);
    for (size_t i = 0; i < packs->len; i++) {
        const struct pack_mirrors *mirrors = &g_array_index(packs, struct pack_mirrors, i);
        if (mirrors->on.present & DRIVE_BIT(drive) &&
            (is_sound || mirrors->live_bytes || may_have_rows(table->index, mirrors->pack)))
            return true;
    }
    return false;
}

bool chunk_store_has_unseen_drive(struct chunk_store *chunk_store) {
    struct drive_view view = mirror_table_view(&chunk_store->mirrors);
    return view.existing & ~chunk_store->mirrors.scanned;
}

uint64_t chunk_store_drive_bytes(struct chunk_store *chunk_store, const struct drive *drive) {
    g_autoptr(GArray) packs = mirror_table_list(&chunk_store->mirrors);
    uint64_t bytes = 0;
    for (size_t i = 0; i < packs->len; i++) {
        const struct pack_mirrors *mirrors = &g_array_index(packs, struct pack_mirrors, i);
        bytes += mirrors->on.present & DRIVE_BIT(drive) ? mirrors->live_bytes : 0;
    }
    return bytes;
}

struct chunk_stats chunk_store_stats(struct chunk_store *chunk_store) {
    struct index_totals totals = index_totals(chunk_store->index);
    struct mirror_summary summary = mirror_table_summarize(&chunk_store->mirrors);
    return (struct chunk_stats){
        .chunks = totals.chunks,
        .stored_bytes = totals.stored_bytes,
        .newest_ts = totals.newest_ts,
        .least_copies = summary.least_copies,
        .unhealed_bytes = summary.unhealed_bytes,
        .deduplicated_bytes = chunk_store->deduplicated_bytes,
        .corrupt_reads = chunk_store->corrupt_reads,
        .damaged_copies = chunk_store->damaged_copies,
        .damaged_mirrors = chunk_store->mirrors.damaged_mirrors,
        .mended_copies = chunk_store->mended_copies,
        .returned_bytes = chunk_store->cleaner.returned_bytes,
        .moved_bytes = chunk_store->cleaner.moved_bytes,
    };
}
