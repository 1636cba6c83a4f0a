#include "src/pack/verify.h"

#include <fcntl.h>
#include <inttypes.h>

#include "src/base/io/file.h"
#include "src/base/progress_bar.h"
#include "src/pack/chunk_store_internal.h"
#include "src/pack/index_rows.h"
#include "src/pack/lost_records.h"

enum {
    STEP_BYTES = 2 * MIB,
    STEP_CHUNKS = 64,
    INDEX_PAGE = 1024,
};

/* Records that follow each other in one pack. */
struct step {
    size_t count;
    struct sha256 shas[STEP_CHUNKS];
    struct extent extents[STEP_CHUNKS];
};

struct store *blobs_index_store(struct blobs *blobs) {
    return index_store(blobs->index);
}

struct verification verify_begin(struct blobs *blobs) {
    return (struct verification){.last_pack = index_totals(blobs->index).checkpoint_pack};
}

static bool list_step(struct blobs *blobs, const struct verification *verification,
                      struct step *out, struct error *err) {
    AUTO_EXTENT_WALK walk = {0};
    extent_walk_open_through(&walk, blobs->index, verification->pack, verification->offset,
                             verification->last_pack);
    for (size_t bytes = 0; bytes < STEP_BYTES && out->count < STEP_CHUNKS; out->count++) {
        struct extent *extent = &out->extents[out->count];
        if (!extent_walk_next(&walk, extent, &out->shas[out->count]) ||
            extent->pack != out->extents[0].pack)
            break;
        bytes += extent->length;
    }
    return extent_walk_status(&walk, err);
}

static void drop_from_cache(const struct blobs *blobs, const struct step *step) {
    struct extent first = step->extents[0];
    struct extent last = step->extents[step->count - 1];
    g_autofree char *path = pack_path(blobs->folder, first.pack);
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        posix_fadvise(fd, first.offset, last.offset + last.length - first.offset,
                      POSIX_FADV_DONTNEED);
}

/* The cleaner may have moved it since it was listed, so *extent is set anew. It is nowhere if the
 * chunk has been unlinked. *out is absent for damage. */
static bool load_chunk(struct blobs *blobs, struct pack_reader *reader, const struct sha256 *sha,
                       struct arena *arena, struct extent *extent, struct slice *out,
                       struct error *err) {
    struct record record = {.extent = *extent};
    bool is_found = blobs_find_record(blobs, reader, sha, &record, err);
    *extent = record.extent;
    /* An unreadable row gives the same error, and is no fault of the chunk. */
    if (!is_found)
        return err->code == ERR_CORRUPT && index_get(blobs->index, sha, &(struct blob){0}, err);
    if (!extent->length)
        return true;
    record.payload = arena_copy(arena, record.payload);
    *out = record_chunk(&record, arena_alloc(arena, record.chunk_size));
    return true;
}

static bool check_step(struct blobs *blobs, struct step *step, struct verification *verification,
                       struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_PACK_READER reader = {0};
    struct chunk chunks[STEP_CHUNKS] = {0};
    for (size_t i = 0; i < step->count; i++)
        if (!load_chunk(blobs, &reader, &step->shas[i], &arena, &step->extents[i], &chunks[i].bytes,
                        err))
            return false;
    chunks_name(chunks, step->count);
    for (size_t i = 0; i < step->count; i++) {
        const struct sha256 *sha = &step->shas[i];
        if (!step->extents[i].length)
            continue;
        verification->chunks++;
        verification->bytes += step->extents[i].length;
        if (!chunks[i].bytes.ptr || !sha256_equal(&chunks[i].sha, sha)) {
            verification->damaged_chunks++;
            blobs_note_damage(blobs, sha, step->extents[i]);
        } else if (!blobs_holds(blobs, sha) &&
                   !losses_unmark(blobs->index, sha, step->extents[i], err)) {
            return false;
        }
    }
    return true;
}

bool verify_step(struct blobs *blobs, struct verification *verification, struct error *err) {
    struct step listed = {0};
    if (!list_step(blobs, verification, &listed, err))
        return false;
    verification->is_done = listed.count == 0;
    if (verification->is_done)
        return true;
    struct step read = listed;
    drop_from_cache(blobs, &listed);
    if (!check_step(blobs, &read, verification, err))
        return false;
    /* Or a pass would push out all that clients read. */
    drop_from_cache(blobs, &listed);
    verification->pack = listed.extents[listed.count - 1].pack;
    verification->offset = listed.extents[listed.count - 1].offset + 1;
    return true;
}

bool verify_all(struct blobs *blobs, struct verification *out, struct error *err) {
    for (*out = verify_begin(blobs); !out->is_done;) {
        meter_show("Reading chunks", out->bytes, index_totals(blobs->index).stored_bytes);
        if (!verify_step(blobs, out, err))
            return false;
    }
    return true;
}

/* Without its row by place, the cleaner would take a chunk's bytes for dead. */
static bool require_extent(struct index *index, const struct blob *blob, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice key = extent_key(&arena, blob->extent.pack, blob->extent.offset);
    struct slice value;
    if (!snapshot_get(store_latest(index_store(index)), key, &arena, &value, err))
        return false;
    return slice_equal(value, extent_encode(&arena, blob)) ||
           error_set(err, ERR_CORRUPT, "chunk %s is not listed in its pack",
                     sha256_hex(&blob->sha).text);
}

static bool sum_blobs(struct index *index, struct index_totals *sum, struct error *err) {
    g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct blob));
    struct sha256 last;
    do {
        meter_show("Checking the index", sum->chunks, index_totals(index).chunks);
        g_array_set_size(page, 0);
        if (!index_list(index, sum->chunks ? &last : NULL, INDEX_PAGE, page, err))
            return false;
        for (size_t i = 0; i < page->len; i++) {
            const struct blob *blob = &g_array_index(page, struct blob, i);
            if (!require_extent(index, blob, err))
                return false;
            last = blob->sha;
            sum->chunks++;
            sum->stored_bytes += blob->extent.length;
        }
    } while (page->len == INDEX_PAGE);
    return true;
}

static bool count_extents(struct index *index, uint64_t *count, struct error *err) {
    AUTO_EXTENT_WALK walk = {0};
    extent_walk_open_through(&walk, index, 0, 0, UINT32_MAX);
    struct extent extent;
    for (struct sha256 sha; extent_walk_next(&walk, &extent, &sha);)
        (*count)++;
    return extent_walk_status(&walk, err);
}

bool verify_index(struct blobs *blobs, struct error *err) {
    struct index_totals totals = index_totals(blobs->index);
    struct index_totals sum = {0};
    uint64_t extents = 0;
    if (!sum_blobs(blobs->index, &sum, err) || !count_extents(blobs->index, &extents, err))
        return false;
    if (sum.chunks == extents && sum.chunks == totals.chunks &&
        sum.stored_bytes == totals.stored_bytes)
        return true;
    return error_set(err, ERR_CORRUPT,
                     "it lists %" PRIu64 " chunks by name, %" PRIu64 " by place and %" PRIu64
                     " in its totals, or their sizes differ",
                     sum.chunks, extents, totals.chunks);
}
