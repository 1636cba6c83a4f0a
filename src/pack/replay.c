#include "src/pack/replay.h"

#include <errno.h>
#include <sys/stat.h>

#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/base/progress_bar.h"
#include "src/pack/pack.h"

enum {
    LONGEST_RECORD = RECORD_HEADER_SIZE + RECORD_PAYLOAD_MAX,
    /* A window handles the records that start in its first STRIDE bytes, so each fits in it
     * whole. */
    STRIDE = 2 * MIB,
    WINDOW = STRIDE + LONGEST_RECORD,
};

struct replay {
    const char *folder;
    struct index *index;
    uint64_t watermark_ts;
    uint32_t open_pack;
    bool is_rebuild;
    char window[WINDOW];
};

/* Gives a damaged record a row. Without one the cleaner would punch it out, though most of its
 * bytes may still be salvaged. A crash leaves such records too, but those were never acknowledged,
 * so only a rebuild keeps them. */
static bool keep_damaged(const struct replay *replay, struct index_edit *edit,
                         const struct record *record, struct error *err) {
    struct indexed_chunk *row = index_edit_row(edit, &record->sha, err);
    if (row && !row->pack_range.length)
        *row = (struct indexed_chunk){record->sha, record->pack_range,
                                      MAX(record->written_at_ts, replay->watermark_ts),
                                      .is_damaged = true};
    return row != NULL;
}

/* Replays the record at the start of `rest`, if there is one, and sets *len to the distance to the
 * next possible record. Holes, dead fragments and torn writes lie between records, so the next
 * record may have to be searched for. If none is found, *len is left as it is. */
static bool replay_record(const struct replay *replay, struct index_edit *edit, struct slice rest,
                          struct pack_range place, size_t *len, struct error *err) {
    struct record record;
    if (record_parse(rest, place.pack, place.offset, &record) &&
        (record.kind == RECORD_RESTAMP || record_matches_sha(&record))) {
        *len = record.pack_range.length;
        record.written_at_ts = MAX(record.written_at_ts, replay->watermark_ts);
        return index_edit_record(edit, &record, err);
    }
    const char *next = memmem(rest.ptr + 1, rest.len - 1, RECORD_MAGIC.ptr, RECORD_MAGIC.len);
    if (next)
        *len = (size_t)(next - rest.ptr);
    return !replay->is_rebuild || !record_parse_header(rest, place.pack, place.offset, &record) ||
           record.kind == RECORD_RESTAMP || keep_damaged(replay, edit, &record, err);
}

static bool replay_window(struct replay *replay, struct slice window, uint32_t pack,
                          uint32_t *offset, struct error *err) {
    struct index_edit *edit = index_edit_begin(replay->index);
    size_t stride = MIN(window.len, STRIDE);
    size_t at = 0;
    while (at < stride) {
        struct pack_range place = {pack, .offset = *offset + (uint32_t)at};
        size_t len = stride - at;
        if (!replay_record(replay, edit, slice_skip(window, at), place, &len, err)) {
            index_edit_abort(edit);
            return false;
        }
        at += len;
    }
    *offset += (uint32_t)at;
    index_edit_checkpoint(edit, pack, *offset);
    index_edit_commit(edit);
    return true;
}

/* Any pack may hold more than the index has seen, because the pack may have been missing or cut
 * short when the index was rebuilt. */
static bool replay_pack(struct replay *replay, uint32_t pack, struct error *err) {
    g_autofree char *path = pack_path(replay->folder, pack);
    uint64_t seen_bytes;
    struct stat status;
    if (!index_seen_bytes(replay->index, pack, &seen_bytes, err))
        return false;
    if (stat(path, &status) != 0)
        return error_errno(err, "measure %s", path);
    if ((uint64_t)status.st_size <= seen_bytes)
        return true;
    uint32_t offset = (uint32_t)seen_bytes;
    /* Only in the pack that was being written is seen_bytes sure to be the end of a record. */
    if (pack != replay->open_pack)
        offset -= MIN(offset, LONGEST_RECORD);
    /* Uploads will rely on these records, and the last ones may be in the page cache only. */
    AUTO_FD fd = -1;
    if (!uncached_open(path, &fd, err))
        return false;
    for (;;) {
        size_t got;
        if (!uncached_read_at(fd, replay->window, WINDOW, offset, &got, err))
            return error_wrap(err, "%s", path);
        if (got == 0)
            return true;
        if (!replay_window(replay, slice_at(replay->window, got), pack, &offset, err))
            return false;
    }
}

bool replay_packs(const struct pack_watermark *watermark, struct index *index, struct error *err) {
    g_autoptr(GArray) packs = NULL;
    if (!pack_list(watermark->folder, &packs, err))
        return false;
    folder_sync(watermark->folder);
    g_autofree struct replay *replay = g_new(struct replay, 1);
    replay->folder = watermark->folder;
    replay->index = index;
    replay->watermark_ts = watermark->ts;
    replay->open_pack = index_totals(index).checkpoint_pack;

    /* This file makes a rebuild that was cut short resume as a rebuild. */
    g_autofree char *flag = g_build_filename(store_path(index_store(index)), "REBUILDING", NULL);
    if (replay->open_pack == 0 && packs->len && !file_replace(flag, SLICE(""), err))
        return false;
    replay->is_rebuild = g_file_test(flag, G_FILE_TEST_EXISTS);
    uint32_t last_pack = MAX(replay->open_pack, watermark->pack);
    for (size_t i = 0; i < packs->len; i++) {
        uint32_t pack = (uint32_t)g_array_index(packs, uint64_t, i);
        if (replay->is_rebuild)
            progress_bar_show("Rebuilding the index", i, packs->len);
        if (!replay_pack(replay, pack, err))
            return false;
        index_mark_dirty(index, pack);
        last_pack = MAX(last_pack, pack);
    }
    struct index_edit *edit = index_edit_begin(index);
    index_edit_checkpoint(edit, last_pack + 1, 0);
    index_edit_commit(edit);
    if (!replay->is_rebuild)
        return true;
    store_sync(index_store(index));
    return file_remove(flag, err);
}
