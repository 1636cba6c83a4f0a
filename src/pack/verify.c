#include "src/pack/verify.h"

#include <fcntl.h>
#include <inttypes.h>

#include "src/base/io/file.h"
#include "src/base/progress_bar.h"
#include "src/pack/chunk_store_internal.h"
#include "src/pack/index_rows.h"
#include "src/pack/lost_records.h"
#include "src/pack/mirror_read.h"

enum {
    STEP_BYTES = 2 * MIB,
    STEP_CHUNKS = 64,
    INDEX_PAGE = 1024,
};

/* Records that follow each other in one pack. */
struct step {
    size_t count;
    struct sha256 shas[STEP_CHUNKS];
    struct pack_range pack_ranges[STEP_CHUNKS];
};

struct store *chunk_store_index_store(struct chunk_store *chunk_store) {
    return index_store(chunk_store->index);
}

struct verification verify_begin(struct chunk_store *chunk_store) {
    return (struct verification){.last_pack = index_totals(chunk_store->index).checkpoint_pack};
}

static bool list_step(struct chunk_store *chunk_store, const struct verification *verification,
                      struct step *out, struct error *err) {
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open_through(&walk, chunk_store->index, verification->pack,
                                 verification->offset, verification->last_pack);
    for (size_t bytes = 0; bytes < STEP_BYTES && out->count < STEP_CHUNKS; out->count++) {
        struct pack_range *pack_range = &out->pack_ranges[out->count];
        if (!pack_range_walk_next(&walk, pack_range, &out->shas[out->count]) ||
            pack_range->pack != out->pack_ranges[0].pack)
            break;
        bytes += pack_range->length;
    }
    return pack_range_walk_status(&walk, err);
}

static void drop_from_cache(const struct chunk_store *chunk_store, const struct step *step) {
    struct pack_range first = step->pack_ranges[0];
    struct pack_range last = step->pack_ranges[step->count - 1];
    g_autofree char *path = pack_path(chunk_store->folder, first.pack);
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        posix_fadvise(fd, first.offset, last.offset + last.length - first.offset,
                      POSIX_FADV_DONTNEED);
}

/* The cleaner may have moved the record since it was listed, so *pack_range is set again. Its
 * length is 0 if the chunk has been unlinked. *out stays absent if the chunk is damaged. */
static bool load_chunk(struct chunk_store *chunk_store, struct pack_reader *reader,
                       const struct sha256 *sha, struct arena *arena, struct pack_range *pack_range,
                       struct slice *out, struct error *err) {
    struct record record = {.pack_range = *pack_range};
    bool is_found = chunk_store_find_record(chunk_store, reader, sha, &record, err);
    *pack_range = record.pack_range;
    /* An unreadable index row also gives ERR_CORRUPT, but does not mean that the chunk is
     * damaged. */
    if (!is_found)
        return err->code == ERR_CORRUPT &&
               index_get(chunk_store->index, sha, &(struct indexed_chunk){0}, err);
    if (!pack_range->length)
        return true;
    record.payload = arena_copy(arena, record.payload);
    *out = record_chunk(&record, arena_alloc(arena, record.chunk_size));
    return true;
}

static bool clear_mark(struct chunk_store *chunk_store, const struct sha256 *sha,
                       struct pack_range range, struct error *err) {
    if (chunk_store_holds(chunk_store, sha))
        return true;
    mirror_table_add_live(&chunk_store->mirrors, range.pack, range.length);
    return lost_records_unmark(chunk_store->index, sha, range, err);
}

/* A chunk that the cleaner has moved meanwhile is skipped, since its new record was just written.
 * So is one that only a drive which is away may have. */
static bool check_mirrors(struct chunk_store *chunk_store, const struct sha256 *sha,
                          struct pack_range range, struct verification *verification,
                          struct error *err) {
    struct mirror_table *table = &chunk_store->mirrors;
    drive_mask drives =
        mirror_table_get(table, range.pack).on.present & mirror_table_view(table).existing;
    struct mirror_survey survey =
        mirror_read_survey(table, drives, range, sha, SURVEY_DISK_AND_SHA);
    struct indexed_chunk row;
    if (!index_get(chunk_store->index, sha, &row, err))
        return false;
    if (!pack_range_equal(row.pack_range, range) || (!survey.intact && survey.damaged != drives))
        return true;
    verification->chunks++;
    verification->bytes += range.length;
    if (survey.intact) {
        verification->damaged_records += mirror_count(survey.damaged);
        return clear_mark(chunk_store, sha, range, err);
    }
    verification->damaged_chunks++;
    chunk_store_note_damage(chunk_store, sha, range);
    return true;
}

static bool check_step(struct chunk_store *chunk_store, struct step *step,
                       struct verification *verification, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_PACK_READER reader = {0};
    struct chunk chunks[STEP_CHUNKS] = {0};
    for (size_t i = 0; i < step->count; i++)
        if (!load_chunk(chunk_store, &reader, &step->shas[i], &arena, &step->pack_ranges[i],
                        &chunks[i].bytes, err))
            return false;
    chunks_hash(chunks, step->count);
    for (size_t i = 0; i < step->count; i++) {
        const struct sha256 *sha = &step->shas[i];
        if (!step->pack_ranges[i].length)
            continue;
        verification->chunks++;
        verification->bytes += step->pack_ranges[i].length;
        if (!chunks[i].bytes.ptr || !sha256_equal(&chunks[i].sha, sha)) {
            verification->damaged_chunks++;
            chunk_store_note_damage(chunk_store, sha, step->pack_ranges[i]);
        } else if (!clear_mark(chunk_store, sha, step->pack_ranges[i], err)) {
            return false;
        }
    }
    return true;
}

static bool check_built_in(struct chunk_store *chunk_store, const struct step *listed,
                           struct verification *verification, struct error *err) {
    struct step read = *listed;
    drop_from_cache(chunk_store, listed);
    if (!check_step(chunk_store, &read, verification, err))
        return false;
    /* Otherwise a verification would push the data that clients read out of the page cache. */
    drop_from_cache(chunk_store, listed);
    return true;
}

bool verify_step(struct chunk_store *chunk_store, struct verification *verification,
                 struct error *err) {
    struct step listed = {0};
    if (!list_step(chunk_store, verification, &listed, err))
        return false;
    verification->is_done = listed.count == 0;
    if (verification->is_done)
        return true;
    struct mirror_table *table = &chunk_store->mirrors;
    bool is_built_in =
        !table->has_mirrors ||
        mirror_table_get(table, listed.pack_ranges[0].pack).on.present == BUILT_IN_BIT;
    if (is_built_in && !check_built_in(chunk_store, &listed, verification, err))
        return false;
    for (size_t i = 0; !is_built_in && i < listed.count; i++)
        if (!check_mirrors(chunk_store, &listed.shas[i], listed.pack_ranges[i], verification, err))
            return false;
    verification->pack = listed.pack_ranges[listed.count - 1].pack;
    verification->offset = listed.pack_ranges[listed.count - 1].offset + 1;
    return true;
}

bool verify_all(struct chunk_store *chunk_store, struct verification *out, struct error *err) {
    for (*out = verify_begin(chunk_store); !out->is_done;) {
        progress_bar_show("Reading chunks", out->bytes,
                          index_totals(chunk_store->index).stored_bytes);
        if (!verify_step(chunk_store, out, err))
            return false;
    }
    return true;
}

/* Without its row by pack and offset, the cleaner would take a chunk's bytes for dead. */
static bool require_pack_range(struct index *index, const struct indexed_chunk *row,
                               struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice key = pack_range_key(&arena, row->pack_range.pack, row->pack_range.offset);
    struct slice value;
    if (!snapshot_get(store_latest(index_store(index)), key, &arena, &value, err))
        return false;
    return slice_equal(value, pack_range_encode(&arena, row)) ||
           error_set(err, ERR_CORRUPT, "chunk %s is not listed in its pack",
                     sha256_hex(&row->sha).text);
}

static bool sum_chunks(struct index *index, struct index_totals *sum, struct error *err) {
    g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct indexed_chunk));
    struct sha256 last;
    do {
        progress_bar_show("Checking the index", sum->chunks, index_totals(index).chunks);
        g_array_set_size(page, 0);
        if (!index_list(index, sum->chunks ? &last : NULL, INDEX_PAGE, page, err))
            return false;
        for (size_t i = 0; i < page->len; i++) {
            const struct indexed_chunk *row = &g_array_index(page, struct indexed_chunk, i);
            if (!require_pack_range(index, row, err))
                return false;
            last = row->sha;
            sum->chunks++;
            sum->stored_bytes += row->pack_range.length;
        }
    } while (page->len == INDEX_PAGE);
    return true;
}

static bool count_pack_ranges(struct index *index, uint64_t *count, struct error *err) {
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open_through(&walk, index, 0, 0, UINT32_MAX);
    struct pack_range pack_range;
    for (struct sha256 sha; pack_range_walk_next(&walk, &pack_range, &sha);)
        (*count)++;
    return pack_range_walk_status(&walk, err);
}

bool verify_index(struct chunk_store *chunk_store, struct error *err) {
    struct index_totals totals = index_totals(chunk_store->index);
    struct index_totals sum = {0};
    uint64_t pack_ranges = 0;
    if (!sum_chunks(chunk_store->index, &sum, err) ||
        !count_pack_ranges(chunk_store->index, &pack_ranges, err))
        return false;
    if (sum.chunks == pack_ranges && sum.chunks == totals.chunks &&
        sum.stored_bytes == totals.stored_bytes)
        return true;
    return error_set(err, ERR_CORRUPT,
                     "it lists %" PRIu64 " chunks by name, %" PRIu64 " by place and %" PRIu64
                     " in its totals, or their sizes differ",
                     sum.chunks, pack_ranges, totals.chunks);
}
