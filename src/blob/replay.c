#include "src/blob/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "src/base/file.h"

enum {
    LONGEST_RECORD = RECORD_HEADER_SIZE + RECORD_PAYLOAD_MAX,
    /* A window takes the records that start in its first STRIDE bytes, so each fits whole. */
    STRIDE = 2 * MIB,
    WINDOW = STRIDE + LONGEST_RECORD,
};

struct replay {
    const char *folder;
    struct index *index;
    uint64_t floor_ts;
    char window[WINDOW];
    char chunk[RECORD_PAYLOAD_MAX];
};

static bool is_genuine(struct replay *replay, const struct record *record) {
    if (record->kind == RECORD_RESTAMP)
        return true;
    struct slice chunk = record_chunk(record, replay->chunk);
    struct sha256 sha = sha256_of(chunk);
    return chunk.ptr && sha256_equal(&sha, &record->sha);
}

/* Holes, dead fragments and torn writes lie between records, so it searches for each. */
static bool replay_window(struct replay *replay, struct slice window, uint32_t pack,
                          uint32_t *offset, struct error *err) {
    struct index_edit *edit = index_edit_begin(replay->index);
    size_t stride = MIN(window.len, STRIDE);
    size_t at = 0;
    while (at < stride) {
        struct slice rest = slice_skip(window, at);
        struct record record;
        if (!record_parse(rest, pack, *offset + (uint32_t)at, &record) ||
            !is_genuine(replay, &record)) {
            const char *next =
                memmem(rest.ptr + 1, rest.len - 1, RECORD_MAGIC.ptr, RECORD_MAGIC.len);
            at = next ? (size_t)(next - window.ptr) : stride;
            continue;
        }
        record.written_at_ts = MAX(record.written_at_ts, replay->floor_ts);
        if (!index_edit_record(edit, &record, err)) {
            index_edit_abort(edit);
            return false;
        }
        at += record.extent.length;
    }
    *offset += (uint32_t)at;
    index_edit_checkpoint(edit, pack, *offset);
    index_edit_commit(edit);
    return true;
}

static bool replay_pack(struct replay *replay, uint32_t pack, uint32_t offset, struct error *err) {
    g_autofree char *path = pack_path(replay->folder, pack);
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open %s", path);
    /* After kill -9 the tail may be in the page cache only, and uploads will rely on it. */
    file_sync(fd, path);
    for (;;) {
        size_t got;
        if (!file_read_at(fd, replay->window, WINDOW, offset, &got, err))
            return error_wrap(err, "%s", path);
        if (got == 0)
            return true;
        if (!replay_window(replay, slice_at(replay->window, got), pack, &offset, err))
            return false;
    }
}

/* A pack of which the index knows nothing may have been away when that was rebuilt. If it is
 * only dead, the orphan scan finds its chunks again. */
static bool replay_if_unknown(struct replay *replay, uint32_t pack, struct error *err) {
    AUTO_EXTENT_WALK walk = {0};
    extent_walk_open(&walk, replay->index, pack, 0);
    struct extent extent;
    struct sha256 sha;
    return extent_walk_next(&walk, &extent, &sha) ||
           (extent_walk_status(&walk, err) && replay_pack(replay, pack, 0, err));
}

bool replay_packs(const char *folder, struct index *index, struct pack_floor *floor,
                  struct error *err) {
    g_autoptr(GArray) packs = NULL;
    if (!pack_load_floor(folder, floor, err) || !pack_list(folder, &packs, err))
        return false;
    folder_sync(folder);
    g_autofree struct replay *replay = g_new(struct replay, 1);
    replay->folder = folder;
    replay->index = index;
    replay->floor_ts = floor->ts;

    struct index_totals start = index_totals(index);
    uint32_t last_pack = MAX(start.checkpoint_pack, floor->pack);
    for (size_t i = 0; i < packs->len; i++) {
        uint32_t pack = g_array_index(packs, uint32_t, i);
        uint32_t offset = pack == start.checkpoint_pack ? start.checkpoint_offset : 0;
        if (pack < start.checkpoint_pack ? !replay_if_unknown(replay, pack, err)
                                         : !replay_pack(replay, pack, offset, err))
            return false;
        index_mark_dirty(index, pack);
        last_pack = MAX(last_pack, pack);
    }
    floor->pack = last_pack + 1;
    if (!pack_save_floor(folder, *floor, err))
        return false;
    struct index_edit *edit = index_edit_begin(index);
    index_edit_checkpoint(edit, floor->pack, 0);
    index_edit_commit(edit);
    return true;
}
