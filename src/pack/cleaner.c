#include "src/pack/cleaner.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/pack/lost_records.h"
#include "src/pack/pack.h"

enum {
    BLOCK = 4096,
    REWRITE_MIN_WASTE = 16 * KIB,
    /* A pack is rewritten once its waste reaches its live size divided by this. */
    WASTE_DIVISOR = 4,
    BTRFS_WASTE_DIVISOR = 10, /* On btrfs, only a rewrite returns space. */
    PURGE_WASTE_DIVISOR = 64,
    ZERO_STEP_BYTES = 128 * KIB,
    MOVE_BATCH_BYTES = 3 * MIB / 2,
    MOVE_BATCH_RECORDS = 4096,
    /* A rewrite frees what it has moved after each step, so it works on a nearly full disk. */
    MOVE_STEP_BYTES = 8 * MIB,
    MOVE_ROOM_BYTES = 3 * MOVE_STEP_BYTES,
};

struct pack_usage {
    bool is_for_purge; /* The caller sets this one. */
    bool removed;
    bool wants_rewrite;
    uint64_t live_bytes;
};

static bool is_wasteful(uint64_t live_bytes, uint64_t held_bytes, unsigned divisor) {
    uint64_t waste = held_bytes - MIN(live_bytes, held_bytes);
    return live_bytes == 0 || waste >= MAX(REWRITE_MIN_WASTE, live_bytes / divisor);
}

bool cleaner_wants_rewrite(uint64_t live_bytes, uint64_t held_bytes) {
    return is_wasteful(live_bytes, held_bytes, WASTE_DIVISOR);
}

static uint64_t held_bytes(const struct stat *status) {
    return (uint64_t)status->st_blocks * 512;
}

static bool punch(int fd, uint64_t begin, uint64_t end, struct error *err) {
    off_t first = (off_t)((begin + BLOCK - 1) / BLOCK * BLOCK);
    off_t last = (off_t)(end / BLOCK * BLOCK);
    if (first >= last)
        return true;
    off_t data = lseek(fd, first, SEEK_DATA);
    if (data >= last || (data < 0 && errno == ENXIO))
        return true;
    /* Where the file system has no holes, the pack looks wasteful and is rewritten instead. */
    if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, first, last - first) != 0 &&
        errno != EOPNOTSUPP)
        return error_errno(err, "punch a hole");
    return true;
}

/* The kernel writes whole blocks, so a live neighbour's bytes are written again as they are. A disk
 * writes each sector whole, so a power cut cannot change them. Every append relies on the same for
 * the record before it. */
static bool zero(int fd, uint64_t begin, uint64_t end, struct error *err) {
    static char zeros[ZERO_STEP_BYTES];
    g_autofree char *bytes = begin < end ? g_malloc(MIN(end - begin, sizeof zeros)) : NULL;
    for (size_t len; begin < end; begin += len) {
        off_t data = lseek(fd, (off_t)begin, SEEK_DATA);
        if (data >= (off_t)end || (data < 0 && errno == ENXIO))
            break;
        begin = data < 0 ? begin : (uint64_t)data;
        off_t hole = lseek(fd, (off_t)begin, SEEK_HOLE);
        len = MIN(sizeof zeros, (hole > (off_t)begin ? MIN((uint64_t)hole, end) : end) - begin);
        size_t got;
        bool is_zero =
            file_read_at(fd, bytes, len, begin, &got, err) && memcmp(bytes, zeros, got) == 0;
        if (!is_zero && !file_write_at(fd, slice_at(zeros, len), begin, err))
            return error_wrap(err, "zero dead bytes");
    }
    return true;
}

typedef bool clear_fn(int fd, uint64_t begin, uint64_t end, struct error *err);

/* Clears the gaps between live records, and the one from the last of them to `end`. */
static bool clear_gaps(int fd, struct pack_range_walk *walk, uint64_t end, clear_fn *clear,
                       uint64_t *live_bytes, struct error *err) {
    uint64_t gap_begin = 0;
    struct pack_range range;
    struct sha256 sha;
    while (pack_range_walk_next(walk, &range, &sha)) {
        if (!clear(fd, gap_begin, range.offset, err))
            return false;
        gap_begin = MAX(gap_begin, (uint64_t)range.offset + range.length);
        *live_bytes += range.length;
    }
    return pack_range_walk_status(walk, err) && clear(fd, gap_begin, end, err);
}

static bool is_on_btrfs(int fd) {
    struct statfs status;
    return fstatfs(fd, &status) == 0 && (uint32_t)status.f_type == BTRFS_SUPER_MAGIC;
}

/* The space that btrfs still keeps behind a hole cannot be measured, so a pack that has a hole is
 * rewritten too. */
static bool measure_on_btrfs(struct cleaner *cleaner, uint32_t pack, int fd, struct pack_usage *out,
                             struct error *err) {
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, cleaner->index, pack, 0);
    uint64_t live_bytes = 0;
    struct pack_range range;
    for (struct sha256 sha; pack_range_walk_next(&walk, &range, &sha);)
        live_bytes += range.length;
    bool sealed = pack < walk.totals.checkpoint_pack;
    off_t end = sealed ? lseek(fd, 0, SEEK_END) : walk.totals.checkpoint_offset;
    if (end < 0)
        return error_errno(err, "measure");
    off_t hole = lseek(fd, 0, SEEK_HOLE);
    unsigned divisor = out->is_for_purge ? PURGE_WASTE_DIVISOR : BTRFS_WASTE_DIVISOR;
    out->wants_rewrite =
        (hole >= 0 && hole < end) || is_wasteful(live_bytes, (uint64_t)end, divisor);
    return pack_range_walk_status(&walk, err);
}

/* Syncs the index and raises the watermark, which makes it safe to destroy whatever the walk's
 * snapshot shows to be dead. */
static bool make_walk_durable(struct cleaner *cleaner, const struct pack_range_walk *walk,
                              struct error *err) {
    store_sync(index_store(cleaner->index));
    return pack_watermark_raise(cleaner->watermark, walk->totals.newest_ts, 0, err);
}

/* The index forgets the pack first. If the file then survives, the only cost is that the next start
 * replays it. */
static bool remove_pack(struct cleaner *cleaner, uint32_t pack, const char *path,
                        struct error *err) {
    index_forget_pack(cleaner->index, pack);
    store_sync(index_store(cleaner->index));
    return unlink(path) == 0 || error_errno(err, "remove");
}

static bool free_dead_space(struct cleaner *cleaner, uint32_t pack, struct pack_usage *out,
                            struct error *err) {
    g_autofree char *path = pack_path(cleaner->folder, pack);
    AUTO_FD fd = open(path, O_RDWR | O_CLOEXEC);
    *out = (struct pack_usage){out->is_for_purge, .removed = fd < 0 && errno == ENOENT};
    if (fd < 0)
        return out->removed || error_errno(err, "open");
    /* On btrfs, holes are punched only before and during a rewrite. They free the file system's
     * extents that are wholly dead, which makes room for the rewrite on a full disk. */
    if (is_on_btrfs(fd)) {
        if (!measure_on_btrfs(cleaner, pack, fd, out, err))
            return false;
        if (!out->wants_rewrite)
            return true;
    }

    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, cleaner->index, pack, 0);
    struct stat before;
    if (fstat(fd, &before) != 0)
        return error_errno(err, "measure");
    /* Beyond the checkpoint lie records that are not in the index yet. */
    g_assert(pack <= walk.totals.checkpoint_pack);
    bool sealed = pack < walk.totals.checkpoint_pack;
    uint64_t end = sealed ? (uint64_t)before.st_size : walk.totals.checkpoint_offset;
    if (!make_walk_durable(cleaner, &walk, err) ||
        !clear_gaps(fd, &walk, end, punch, &out->live_bytes, err))
        return false;

    struct stat after;
    if (fstat(fd, &after) != 0)
        return error_errno(err, "measure");
    out->removed = sealed && out->live_bytes == 0;
    if (out->removed && !remove_pack(cleaner, pack, path, err))
        return false;
    uint64_t kept_bytes = out->removed ? 0 : held_bytes(&after);
    out->wants_rewrite |= cleaner_wants_rewrite(out->live_bytes, kept_bytes);
    /* What lies beyond `end` is no waste: it is being written, or xfs has set it aside for that. */
    if (out->is_for_purge)
        out->wants_rewrite |=
            is_wasteful(out->live_bytes, MIN(kept_bytes, end), PURGE_WASTE_DIVISOR);
    cleaner->returned_bytes += held_bytes(&before) - MIN(kept_bytes, held_bytes(&before));
    return true;
}

struct move {
    struct record_batch batch;
    GArray *sources; /* The pack range that each record had before the move. */
};

static void move_release(struct move *move) {
    g_array_unref(move->sources);
    record_batch_release(&move->batch);
}

static bool publish_move(struct index_edit *edit, void *context, struct error *err) {
    const struct move *move = context;
    for (size_t i = 0; i < move->batch.count; i++) {
        const struct record *record = &move->batch.records[i];
        struct indexed_chunk *row = index_edit_row(edit, &record->sha, err);
        if (!row)
            return false;
        if (pack_range_equal(row->pack_range, g_array_index(move->sources, struct pack_range, i)))
            row->pack_range = record->pack_range;
        else
            index_edit_mark_dirty(edit, record->pack_range.pack);
    }
    return true;
}

static bool add_to_move(struct cleaner *cleaner, struct move *move, struct pack_reader *reader,
                        struct pack_range range, const struct sha256 *sha, struct error *err) {
    struct indexed_chunk row;
    struct record record;
    if (!index_get(cleaner->index, sha, &row, err))
        return false;
    if (!pack_read(reader, cleaner->folder, range, sha, &record, err)) {
        /* The unreadable record stays where it is, since part of it may still be salvaged. */
        log_error("chunk %s cannot be moved: %s", sha256_hex(sha).text, err->cause);
        bool is_new;
        return err->code == ERR_CORRUPT &&
               lost_records_mark(cleaner->index, sha, range, &is_new, err);
    }
    record.written_at_ts = MAX(record.written_at_ts, row.written_at_ts);
    record_batch_add(&move->batch, &record);
    g_array_append_val(move->sources, range);
    return true;
}

/* Moves the next live records from *offset on, and adds their size to *bytes. */
static bool move_batch(struct cleaner *cleaner, uint32_t pack, uint32_t *offset, size_t *bytes,
                       struct error *err) {
    AUTO(move_release)
    struct move move = {
        .batch = record_batch_new(MOVE_BATCH_RECORDS, MOVE_BATCH_BYTES + RECORD_PAYLOAD_MAX),
        .sources = g_array_new(FALSE, FALSE, sizeof(struct pack_range))};
    move.batch.skips_cache = true;
    AUTO_PACK_READER reader = {0};
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, cleaner->index, pack, *offset);
    struct pack_range range;
    struct sha256 sha;
    size_t taken = 0;
    while (taken < MOVE_BATCH_BYTES && move.batch.count < MOVE_BATCH_RECORDS &&
           pack_range_walk_next(&walk, &range, &sha)) {
        if (!add_to_move(cleaner, &move, &reader, range, &sha, err))
            return false;
        taken += range.length;
        *offset = range.offset + 1;
    }
    if (!pack_range_walk_status(&walk, err))
        return false;
    *bytes += taken;
    cleaner->moved_bytes += taken;
    return move.batch.count == 0 ||
           appender_append(cleaner->appender, &move.batch, publish_move, &move, err);
}

/* Sets *finished when nothing is left to move. */
static bool move_step(struct cleaner *cleaner, uint32_t pack, uint32_t *offset, bool *finished,
                      struct error *err) {
    for (size_t bytes = 0; bytes < MOVE_STEP_BYTES && !*finished;) {
        size_t bytes_before = bytes;
        if (!move_batch(cleaner, pack, offset, &bytes, err))
            return false;
        *finished = bytes == bytes_before;
    }
    return true;
}

static bool clean_pack(struct cleaner *cleaner, uint32_t pack, bool is_for_purge,
                       const atomic_bool *stop, struct error *err) {
    struct pack_usage usage = {.is_for_purge = is_for_purge};
    if (!free_dead_space(cleaner, pack, &usage, err))
        return false;
    if (usage.removed || !usage.wants_rewrite)
        return true;
    appender_seal(cleaner->appender, pack);
    uint32_t offset = 0;
    for (bool finished = false; !finished && !*stop;) {
        pace_rest();
        if (usage.live_bytes && !disk_require(cleaner->folder, MOVE_ROOM_BYTES, err))
            return false;
        if (!move_step(cleaner, pack, &offset, &finished, err) ||
            !free_dead_space(cleaner, pack, &usage, err))
            return false;
    }
    return true;
}

bool cleaner_run(struct cleaner *cleaner, const atomic_bool *stop, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cleaner->lock);
    g_autoptr(GArray) packs = index_take_dirty(cleaner->index);
    bool succeeded = true;
    for (size_t i = 0; i < packs->len && !*stop; i++) {
        uint32_t pack = g_array_index(packs, uint32_t, i);
        g_hash_table_add(cleaner->unpurged, GUINT_TO_POINTER(pack));
        pace_rest();
        struct error failure;
        if (clean_pack(cleaner, pack, false, stop, &failure))
            continue;
        index_mark_dirty(cleaner->index, pack);
        *err = failure;
        succeeded = error_wrap(err, "clean pack %08x", pack);
    }
    return succeeded;
}

static bool zero_dead_bytes(struct cleaner *cleaner, uint32_t pack, struct error *err) {
    g_autofree char *path = pack_path(cleaner->folder, pack);
    AUTO_FD fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || error_errno(err, "open");
    /* Only the edges of the gaps are read, so reading ahead would fetch live records. */
    posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, cleaner->index, pack, 0);
    bool sealed = pack < walk.totals.checkpoint_pack;
    off_t end = sealed ? lseek(fd, 0, SEEK_END) : walk.totals.checkpoint_offset;
    if (end < 0)
        return error_errno(err, "measure");
    uint64_t live_bytes = 0;
    if (!make_walk_durable(cleaner, &walk, err) ||
        !clear_gaps(fd, &walk, (uint64_t)end, zero, &live_bytes, err))
        return false;
    /* This makes the holes durable too. */
    file_sync(fd, path);
    return true;
}

/* A pack that could not be rewritten is zeroed all the same. The lock is taken for one pack at a
 * time, since a purge that rests for clients may last for hours, and sweeps must go on. */
static bool purge_pack(struct cleaner *cleaner, uint32_t pack, const atomic_bool *stop,
                       struct error *err) {
    if (*stop)
        return true;
    pace_rest();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cleaner->lock);
    struct error later;
    bool succeeded = clean_pack(cleaner, pack, true, stop, err);
    return *stop ? succeeded
                 : zero_dead_bytes(cleaner, pack, succeeded ? err : &later) && succeeded;
}

static GArray *take_unpurged(struct cleaner *cleaner) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cleaner->lock);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, cleaner->unpurged);
    for (void *pack; g_hash_table_iter_next(&iterator, &pack, NULL);)
        index_mark_dirty(cleaner->index, GPOINTER_TO_UINT(pack));
    g_hash_table_remove_all(cleaner->unpurged);
    return index_take_dirty(cleaner->index);
}

bool cleaner_purge(struct cleaner *cleaner, const atomic_bool *stop, struct error *err) {
    g_autoptr(GArray) packs = take_unpurged(cleaner);
    bool succeeded = true;
    for (size_t i = 0; i < packs->len; i++) {
        uint32_t pack = g_array_index(packs, uint32_t, i);
        struct error failure;
        bool is_purged = purge_pack(cleaner, pack, stop, &failure);
        if (!is_purged || *stop)
            index_mark_dirty(cleaner->index, pack);
        if (is_purged)
            continue;
        *err = failure;
        succeeded = error_wrap(err, "pack %08x", pack);
    }
    /* No removed pack may come back after a power cut. */
    folder_sync(cleaner->folder);
    return succeeded;
}
