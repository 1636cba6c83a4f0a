#include "src/pack/cleaner.h"

#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/drive/mirrored_gaps.h"
#include "src/pack/lost_records.h"
#include "src/pack/mirror_read.h"

enum {
    REWRITE_MIN_WASTE = 16 * KIB,
    /* A pack is rewritten once its waste reaches its live size divided by this. */
    WASTE_DIVISOR = 4,
    BTRFS_WASTE_DIVISOR = 10, /* On btrfs, only a rewrite returns space. */
    PURGE_WASTE_DIVISOR = 64,
    MOVE_BATCH_BYTES = 3 * MIB / 2,
    MOVE_BATCH_RECORDS = 4096,
    /* A rewrite frees what it has moved after each step, so it works on a nearly full disk. */
    MOVE_STEP_BYTES = 8 * MIB,
};
G_STATIC_ASSERT(MOVE_ROOM_BYTES >= 3 * MOVE_STEP_BYTES);

enum purpose {
    FOR_SPACE,
    FOR_PURGE,
    FOR_HEALING,
};

struct pack_usage {
    enum purpose purpose; /* The caller sets this one. */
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

/* The result is for the mirrors that the cleaner may touch now. */
static struct mirrored_gaps open_gaps(const struct cleaner *cleaner, uint32_t pack,
                                      const char *name, enum gap_clearing clearing) {
    struct mirror_table *table = cleaner->table;
    drive_mask drives = mirror_table_get(table, pack).on.known & table->scanned &
                        drive_set_select(table->drives, drive_is_sound);
    drives &= table->drives->is_read_only ? BUILT_IN_BIT : drives;
    return (struct mirrored_gaps){table->drives, name, drives, .clearing = clearing};
}

static bool is_sealed(const struct pack_range_walk *walk, uint32_t pack) {
    return pack < walk->totals.checkpoint_pack;
}

/* Beyond the checkpoint lie records that are not in the index yet. */
static uint64_t find_end(const struct pack_range_walk *walk, uint32_t pack, uint64_t size) {
    g_assert(pack <= walk->totals.checkpoint_pack);
    return is_sealed(walk, pack) ? size : walk->totals.checkpoint_offset;
}

/* Clears the gaps between live records, and the one after the last of them. */
static bool clear_gaps(struct mirrored_gaps *gaps, struct pack_range_walk *walk, uint32_t pack,
                       uint64_t *live_bytes, struct error *err) {
    uint64_t begin = 0;
    struct pack_range range;
    for (struct sha256 sha; pack_range_walk_next(walk, &range, &sha);) {
        if (!mirrored_gaps_clear(gaps, (struct file_gap){begin, range.offset}, err))
            return false;
        begin = MAX(begin, (uint64_t)range.offset + range.length);
        *live_bytes += range.length;
    }
    struct file_gap last = {begin, find_end(walk, pack, UINT64_MAX)};
    return pack_range_walk_status(walk, err) && mirrored_gaps_clear(gaps, last, err) &&
           mirrored_gaps_finish(gaps, err);
}

/* On btrfs, holes are punched only before and during a rewrite. They free the file system's extents
 * that are wholly dead, which makes room for the rewrite on a full disk. The space that btrfs still
 * keeps behind a hole cannot be measured, so a pack that has a hole is rewritten too. */
static bool measure(struct cleaner *cleaner, uint32_t pack, struct mirrored_gaps *gaps,
                    drive_mask *spared, struct pack_usage *out, struct error *err) {
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, cleaner->index, pack, 0);
    if (!mirrored_gaps_measure(gaps, err))
        return false;
    drive_mask on_btrfs = 0;
    FOR_EACH_SLOT(slot, gaps->drives) {
        on_btrfs |= (drive_mask)gaps->usage[slot].is_on_btrfs << slot;
    }
    uint64_t live_bytes = 0;
    struct pack_range range;
    for (struct sha256 sha; on_btrfs && pack_range_walk_next(&walk, &range, &sha);)
        live_bytes += range.length;
    unsigned divisor = out->purpose == FOR_PURGE ? PURGE_WASTE_DIVISOR : BTRFS_WASTE_DIVISOR;
    FOR_EACH_SLOT(slot, on_btrfs) {
        uint64_t end = find_end(&walk, pack, gaps->usage[slot].size);
        out->wants_rewrite |=
            gaps->usage[slot].first_hole < end || is_wasteful(live_bytes, end, divisor);
    }
    *spared = out->wants_rewrite ? 0 : on_btrfs;
    return pack_range_walk_status(&walk, err);
}

/* Syncs the index and raises the watermark, which makes it safe to destroy whatever the walk's
 * snapshot shows to be dead. */
static bool make_walk_durable(struct cleaner *cleaner, const struct pack_range_walk *walk,
                              struct error *err) {
    store_sync(index_store(cleaner->index));
    return pack_watermark_raise(cleaner->watermark, walk->totals.newest_ts, 0, err);
}

static void forget_pack(struct cleaner *cleaner, uint32_t pack) {
    index_forget_pack(cleaner->index, pack);
    mirror_table_forget(cleaner->table, pack);
    store_sync(index_store(cleaner->index));
}

/* On the built-in drive the index forgets the pack first. If the file then survives, the only cost
 * is that the next start replays it. Any other pack is remembered until its last file is gone, so
 * that one on a drive that is away does not bring dead records back. */
static bool remove_pack(struct cleaner *cleaner, uint32_t pack, struct mirrored_gaps *gaps,
                        struct error *err) {
    struct mirror_table *table = cleaner->table;
    if (mirror_table_get(table, pack).on.present == BUILT_IN_BIT) {
        forget_pack(cleaner, pack);
        return mirrored_gaps_remove_file(gaps, err);
    }
    if (!mirrored_gaps_remove_file(gaps, err))
        return false;
    mirror_table_take(table, pack, (struct mirror_masks){.present = gaps->drives | gaps->absent});
    drive_mask left = mirror_table_get(table, pack).on.present & mirror_table_view(table).existing;
    if (!(left & ~BUILT_IN_BIT))
        forget_pack(cleaner, pack);
    return true;
}

/* Appends to the newest pack add to its live bytes meanwhile, so that figure is never lowered. */
static bool note_cleaning(struct cleaner *cleaner, const struct pack_range_walk *walk,
                          uint32_t pack, drive_mask cleaned, uint64_t live_bytes,
                          struct error *err) {
    bool is_live = true;
    if (cleaner->table->has_mirrors && !index_pack_is_live(cleaner->index, pack, &is_live, err))
        return false;
    if (is_sealed(walk, pack))
        mirror_table_set_live(cleaner->table, pack, is_live ? live_bytes : 0);
    mirror_table_add(cleaner->table, pack, (struct mirror_masks){.behind = ~cleaned});
    return true;
}

static bool wants_rewrite(const struct pack_usage *usage, uint64_t held_bytes, uint64_t end) {
    /* What lies beyond `end` is no waste: it is being written, or xfs has set it aside for that. */
    return cleaner_wants_rewrite(usage->live_bytes, held_bytes) ||
           (usage->purpose == FOR_PURGE &&
            is_wasteful(usage->live_bytes, MIN(held_bytes, end), PURGE_WASTE_DIVISOR));
}

static bool free_dead_space(struct cleaner *cleaner, uint32_t pack, struct pack_usage *out,
                            struct error *err) {
    *out =
        (struct pack_usage){out->purpose, .removed = !mirror_table_get(cleaner->table, pack).pack};
    if (out->removed)
        return true;
    g_autofree char *name = pack_name(pack);
    struct mirrored_gaps gaps = open_gaps(cleaner, pack, name, GAPS_PUNCH);
    drive_mask spared;
    if (!measure(cleaner, pack, &gaps, &spared, out, err))
        return false;
    gaps.drives &= ~spared;
    const struct mirrored_gaps before = gaps;
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, cleaner->index, pack, 0);
    bool is_all_spared = spared && !gaps.drives;
    if ((!is_all_spared && !make_walk_durable(cleaner, &walk, err)) ||
        !clear_gaps(&gaps, &walk, pack, &out->live_bytes, err) ||
        !note_cleaning(cleaner, &walk, pack, gaps.drives | gaps.absent | spared, out->live_bytes,
                       err))
        return false;
    out->removed = is_sealed(&walk, pack) && out->live_bytes == 0 && !spared;
    if (out->removed && !remove_pack(cleaner, pack, &gaps, err))
        return false;
    FOR_EACH_SLOT(slot, gaps.drives) {
        uint64_t held_before = before.usage[slot].held_bytes;
        uint64_t kept_bytes = out->removed ? 0 : gaps.usage[slot].held_bytes;
        out->wants_rewrite |=
            wants_rewrite(out, kept_bytes, find_end(&walk, pack, gaps.usage[slot].size));
        cleaner->returned_bytes += held_before - MIN(kept_bytes, held_before);
    }
    return true;
}

struct rewrite {
    uint32_t pack;
    uint32_t offset; /* Of the next record to move. */
    bool uses_reserve;
    size_t least_copies;
    bool is_finished;
};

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
    if (!mirror_read(cleaner->table, reader, range, sha, &record, err)) {
        if (err->code == ERR_UNAVAILABLE)
            return true;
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

/* Moves the next live records, and adds their size to *bytes. */
static bool move_batch(struct cleaner *cleaner, struct rewrite *rewrite, size_t *bytes,
                       struct error *err) {
    AUTO(move_release)
    struct move move = {
        .batch = record_batch_new(MOVE_BATCH_RECORDS, MOVE_BATCH_BYTES + RECORD_PAYLOAD_MAX),
        .sources = g_array_new(FALSE, FALSE, sizeof(struct pack_range))};
    move.batch.skips_cache = true;
    move.batch.uses_reserve = rewrite->uses_reserve;
    move.batch.least_copies = rewrite->least_copies;
    AUTO_PACK_READER reader = {0};
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, cleaner->index, rewrite->pack, rewrite->offset);
    struct pack_range range;
    struct sha256 sha;
    size_t taken = 0;
    while (taken < MOVE_BATCH_BYTES && move.batch.count < MOVE_BATCH_RECORDS &&
           pack_range_walk_next(&walk, &range, &sha)) {
        if (!add_to_move(cleaner, &move, &reader, range, &sha, err))
            return false;
        taken += range.length;
        rewrite->offset = range.offset + 1;
    }
    if (!pack_range_walk_status(&walk, err))
        return false;
    *bytes += taken;
    cleaner->moved_bytes += taken;
    return move.batch.count == 0 ||
           appender_append(cleaner->appender, &move.batch, publish_move, &move, err);
}

static bool move_step(struct cleaner *cleaner, struct rewrite *rewrite, struct error *err) {
    struct drive_view view = mirror_table_view(cleaner->table);
    struct pack_mirrors mirrors = mirror_table_get(cleaner->table, rewrite->pack);
    rewrite->least_copies = mirror_plan_least_width(&view, &mirrors);
    rewrite->is_finished = !(mirrors.on.present & view.readable);
    for (size_t bytes = 0; bytes < MOVE_STEP_BYTES && !rewrite->is_finished;) {
        size_t bytes_before = bytes;
        if (!move_batch(cleaner, rewrite, &bytes, err))
            return false;
        rewrite->is_finished = bytes == bytes_before;
    }
    return true;
}

/* The appender watches the room on every other drive. */
static bool require_room(const struct cleaner *cleaner, struct error *err) {
    const struct drive *built_in = drive_set_built_in(cleaner->table->drives);
    return !drive_is_in_service(built_in) || disk_require(built_in->packs, MOVE_ROOM_BYTES, err);
}

static bool has_drives_for_rewrite(const struct cleaner *cleaner, uint32_t pack) {
    struct drive_view view = mirror_table_view(cleaner->table);
    struct pack_mirrors mirrors = mirror_table_get(cleaner->table, pack);
    return mirror_plan_width(&view, view.active & view.sound) >=
           mirror_plan_least_width(&view, &mirrors);
}

static bool clean_pack(struct cleaner *cleaner, uint32_t pack, enum purpose purpose,
                       const atomic_bool *stop, struct error *err) {
    struct pack_usage usage = {.purpose = purpose};
    if (!free_dead_space(cleaner, pack, &usage, err))
        return false;
    if (usage.removed || !(usage.wants_rewrite || purpose == FOR_HEALING))
        return true;
    if (usage.live_bytes && !has_drives_for_rewrite(cleaner, pack)) {
        index_mark_dirty(cleaner->index, pack);
        return true;
    }
    appender_seal(cleaner->appender, pack);
    struct rewrite rewrite = {pack, .uses_reserve = purpose != FOR_HEALING};
    while (!rewrite.is_finished && !*stop) {
        pace_rest();
        if ((usage.live_bytes && !require_room(cleaner, err)) ||
            !move_step(cleaner, &rewrite, err) || !free_dead_space(cleaner, pack, &usage, err))
            return false;
    }
    return true;
}

bool cleaner_heal(struct cleaner *cleaner, uint32_t pack, const atomic_bool *stop,
                  struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cleaner->lock);
    struct drive_view view = mirror_table_view(cleaner->table);
    struct pack_mirrors mirrors = mirror_table_get(cleaner->table, pack);
    return !mirror_plan_is_due(&view, &mirrors) ||
           clean_pack(cleaner, pack, FOR_HEALING, stop, err) ||
           error_wrap(err, "heal pack %08x", pack);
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
        if (clean_pack(cleaner, pack, FOR_SPACE, stop, &failure))
            continue;
        index_mark_dirty(cleaner->index, pack);
        *err = failure;
        succeeded = error_wrap(err, "clean pack %08x", pack);
    }
    return succeeded;
}

/* The sync at the end makes the holes durable too. */
static bool zero_dead_bytes(struct cleaner *cleaner, uint32_t pack, struct error *err) {
    struct mirror_table *table = cleaner->table;
    if (!mirror_table_get(table, pack).pack)
        return true;
    g_autofree char *name = pack_name(pack);
    struct mirrored_gaps gaps = open_gaps(cleaner, pack, name, GAPS_ZERO);
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, cleaner->index, pack, 0);
    uint64_t live_bytes = 0;
    if (!make_walk_durable(cleaner, &walk, err) ||
        !clear_gaps(&gaps, &walk, pack, &live_bytes, err))
        return false;
    drive_mask cleaned = gaps.drives | gaps.absent;
    mirror_table_take(table, pack, (struct mirror_masks){.behind = cleaned});
    mirror_table_add(table, pack, (struct mirror_masks){.behind = ~cleaned});
    drive_mask sound = drive_set_select(table->drives, drive_is_sound);
    return !(mirror_table_get(table, pack).on.behind & sound) ||
           error_set(err, ERR_UNAVAILABLE, "one of its mirrors could not be cleared");
}

bool cleaner_catch_up(struct cleaner *cleaner, uint32_t pack, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cleaner->lock);
    struct pack_usage usage = {.purpose = FOR_SPACE};
    return (free_dead_space(cleaner, pack, &usage, err) && zero_dead_bytes(cleaner, pack, err)) ||
           error_wrap(err, "clean pack %08x", pack);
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
    bool succeeded = clean_pack(cleaner, pack, FOR_PURGE, stop, err);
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
    folder_sync(drive_set_built_in(cleaner->table->drives)->packs);
    return succeeded;
}
