#include "src/pack/replay.h"

#include "keys/schema/hlc.h"
#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/progress_bar.h"
#include "src/drive/mirrored_window.h"
#include "src/pack/mirror_read.h"
#include "src/pack/mirror_scan.h"

enum {
    LONGEST_RECORD = RECORD_HEADER_SIZE + RECORD_PAYLOAD_MAX,
    /* A window handles the records that start in its first STRIDE bytes, so each fits in it
     * whole. */
    STRIDE = 2 * MIB,
    WINDOW = STRIDE + LONGEST_RECORD,
    /* So many mirrors can stand in for one that is unreadable, even if one of them has rot. */
    STAND_INS = 2,
};

struct replay {
    struct mirror_table *table;
    struct index *index;
    uint64_t least_ts; /* Restamps up to this may be gone. */
    uint32_t open_pack;
    bool is_rebuild;
    bool is_late;      /* The store is in use. */
    drive_mask listed; /* The drives whose files were measured for this replay. */
};

struct finding {
    struct record record;
    drive_mask intact;       /* 0 if only the header is. */
    struct pack_range rival; /* Where the index had the chunk, if that was looked up. */
    bool beats_rival;
};

static bool parse_intact(const struct mirrored_window *window, size_t at, struct pack_range place,
                         struct finding *out) {
    struct slice bytes = NO_SLICE;
    FOR_EACH_SLOT(slot, window->drives) {
        struct slice rest = slice_skip(window->bytes[slot], at);
        if (!bytes.ptr && record_parse(rest, place.pack, place.offset, &out->record) &&
            (out->record.kind == RECORD_RESTAMP || record_matches_sha(&out->record)))
            bytes = slice_head(rest, out->record.pack_range.length);
        if (bytes.ptr && (rest.ptr == bytes.ptr || slice_starts_with(rest, bytes)))
            out->intact |= (drive_mask)1 << slot;
    }
    return bytes.ptr != NULL;
}

static bool parse_damaged(const struct mirrored_window *window, size_t at, struct pack_range place,
                          struct finding *out) {
    FOR_EACH_SLOT(slot, window->drives) {
        if (record_parse_header(slice_skip(window->bytes[slot], at), place.pack, place.offset,
                                &out->record))
            return out->record.kind != RECORD_RESTAMP;
    }
    return false;
}

/* Holes, dead fragments and torn writes lie between records, so the next one may have to be
 * searched for. Returns `stride` if there is none before that. */
static size_t find_magic(const struct mirrored_window *window, size_t from, size_t stride) {
    size_t next = stride;
    FOR_EACH_SLOT(slot, window->drives) {
        struct slice rest =
            slice_skip(slice_head(window->bytes[slot], next + RECORD_MAGIC.len), from);
        const char *magic = memmem(rest.ptr, rest.len, RECORD_MAGIC.ptr, RECORD_MAGIC.len);
        next = magic ? MIN(next, from + (size_t)(magic - rest.ptr)) : next;
    }
    return next;
}

/* Of two records with as many copies the newer wins, since it may have been written because the
 * older is damaged. This reads drives, so it runs before the index is locked. */
static bool weigh(const struct replay *replay, struct finding *finding, struct error *err) {
    const struct record *record = &finding->record;
    struct indexed_chunk row;
    if (!replay->table->has_mirrors || record->kind == RECORD_RESTAMP)
        return true;
    if (!index_get(replay->index, &record->sha, &row, err))
        return false;
    finding->rival = row.pack_range;
    struct pack_range own = record->pack_range;
    struct pack_range rival = row.pack_range;
    finding->beats_rival = !rival.length || pack_range_equal(own, rival);
    if (finding->beats_rival)
        return true;
    bool is_newer = own.pack == rival.pack ? own.offset > rival.offset : own.pack > rival.pack;
    size_t strength = mirror_count(finding->intact) + is_newer;
    drive_mask rivals = mirror_table_get(replay->table, rival.pack).on.present;
    if (strength <= mirror_count(rivals))
        rivals = mirror_read_survey(replay->table, rivals, rival, &record->sha, SURVEY_DISK_AND_SHA)
                     .intact;
    finding->beats_rival = strength > mirror_count(rivals);
    return true;
}

/* A damaged record gets a row. Without one the cleaner would punch it out, though most of its bytes
 * may still be salvaged. A crash leaves such records too, but those were never acknowledged, so
 * only a rebuild keeps them. Sets *len to how far the next window begins. */
static bool search_window(const struct replay *replay, const struct mirrored_window *window,
                          struct pack_range start, GArray *findings, size_t *len,
                          struct error *err) {
    size_t stride = MIN(window->longest, STRIDE);
    size_t at = 0;
    while (at < stride) {
        struct pack_range place = {start.pack, .offset = start.offset + (uint32_t)at};
        struct finding finding = {0};
        bool is_intact = parse_intact(window, at, place, &finding);
        if (is_intact && !weigh(replay, &finding, err))
            return false;
        if (is_intact || (replay->is_rebuild && parse_damaged(window, at, place, &finding)))
            g_array_append_val(findings, finding);
        at = is_intact ? at + finding.record.pack_range.length : find_magic(window, at + 1, stride);
    }
    *len = at;
    return true;
}

/* Adds to *lacking the drives that lack a record at which the index now points. */
static bool enter(const struct replay *replay, struct index_edit *edit, struct finding *finding,
                  drive_mask *lacking, struct error *err) {
    struct record *record = &finding->record;
    record->written_at_ts = MAX(record->written_at_ts, replay->least_ts);
    if (record->kind == RECORD_RESTAMP)
        return index_edit_record(edit, record, err);
    struct indexed_chunk *row = index_edit_row(edit, &record->sha, err);
    if (!row)
        return false;
    bool wins =
        pack_range_equal(row->pack_range, finding->rival) ? finding->beats_rival : !replay->is_late;
    if (row->pack_range.length && !(wins && finding->intact)) {
        row->written_at_ts = MAX(row->written_at_ts, record->written_at_ts);
        return true;
    }
    *lacking |= finding->intact ? ~finding->intact : 0;
    if (!index_edit_record(edit, record, err))
        return false;
    row->is_damaged = !finding->intact;
    return true;
}

static bool replay_window(const struct replay *replay, const struct mirrored_window *window,
                          struct pack_range *place, uint64_t seen_bytes, struct error *err) {
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(struct finding));
    size_t len;
    if (!search_window(replay, window, *place, findings, &len, err))
        return false;
    drive_mask lacking = 0;
    struct index_edit *edit = index_edit_begin(replay->index);
    for (size_t i = 0; i < findings->len; i++) {
        if (!enter(replay, edit, &g_array_index(findings, struct finding, i), &lacking, err)) {
            index_edit_abort(edit);
            return false;
        }
    }
    place->offset += (uint32_t)len;
    mirror_table_take(replay->table, place->pack, (struct mirror_masks){.whole = lacking});
    /* The index is about to claim that it has seen what it could not read there. */
    if (place->offset > seen_bytes)
        mirror_table_take(replay->table, place->pack,
                          (struct mirror_masks){.known = ~window->drives | window->unreadable});
    uint32_t seen = (uint32_t)MAX(place->offset, seen_bytes);
    (replay->is_late ? index_edit_see : index_edit_checkpoint)(edit, place->pack, seen);
    index_edit_commit(edit);
    return true;
}

/* A mirror with a bad sector is read again only once no other is left, since each try may take
 * seconds. A stretch that none can read is skipped. */
static bool read_window(struct mirrored_window *window, uint32_t *offset, uint64_t size,
                        struct error *err) {
    if (!mirrored_window_read(window, *offset, err))
        return false;
    while (!window->drives && window->unreadable && *offset < size) {
        window->drives = window->unreadable;
        if (!mirrored_window_read(window, *offset, err))
            return false;
        *offset += window->drives ? 0 : STRIDE;
    }
    return true;
}

static drive_mask find_reaching(const struct mirrored_window *window, uint32_t offset,
                                uint64_t size) {
    drive_mask reaching = 0;
    FOR_EACH_SLOT(slot, window->drives) {
        size_t len = window->bytes[slot].len;
        reaching |= (drive_mask)(len && offset + len >= size) << slot;
    }
    return reaching;
}

/* Returns the unreadable mirrors that have nothing to add to the `complete` ones, which were read
 * to the end of the longest file. Where packs get only two mirrors, the other one has to do. */
static drive_mask find_superfluous(const struct replay *replay, drive_mask unreadable,
                                   drive_mask complete) {
    struct drive_view view = mirror_table_view(replay->table);
    size_t width = mirror_plan_width(&view, view.existing & ~BUILT_IN_BIT);
    size_t needed = width > STAND_INS ? STAND_INS : 1;
    return mirror_count(complete) >= needed ? unreadable & replay->listed : 0;
}

/* Any pack may hold more than the index has seen, because the pack may have been missing or cut
 * short when the index was rebuilt. */
static bool replay_pack(const struct replay *replay, struct found_pack found, struct error *err) {
    struct mirror_masks on = mirror_table_get(replay->table, found.pack).on;
    drive_mask readable = on.present & drive_set_select(replay->table->drives, drive_is_readable);
    uint64_t seen_bytes;
    if (!index_seen_bytes(replay->index, found.pack, &seen_bytes, err))
        return false;
    bool has_new_mirror = readable & ~on.known;
    if (found.size <= seen_bytes && !has_new_mirror)
        return true;
    struct pack_range place = {found.pack, .offset = has_new_mirror ? 0 : (uint32_t)seen_bytes};
    /* Only in the pack that was being written is seen_bytes sure to be the end of a record. */
    if (found.pack != replay->open_pack)
        place.offset -= MIN(place.offset, LONGEST_RECORD);
    /* Uploads will rely on these records, and the last ones may be in the page cache only. */
    g_autofree char *name = pack_name(found.pack);
    AUTO(mirrored_window_release)
    struct mirrored_window window = {replay->table->drives, name, readable, .size = WINDOW};
    drive_mask reaching = 0;
    do {
        if (!read_window(&window, &place.offset, found.size, err))
            return false;
        reaching |= find_reaching(&window, place.offset, found.size);
        if (window.longest && !replay_window(replay, &window, &place, seen_bytes, err))
            return false;
    } while (window.longest);
    drive_mask read = window.drives & ~window.unreadable;
    drive_mask superfluous = find_superfluous(replay, window.unreadable, read & reaching);
    mirror_table_take(replay->table, found.pack,
                      (struct mirror_masks){.known = readable & ~read, .whole = superfluous});
    mirror_table_add(replay->table, found.pack, (struct mirror_masks){.known = read | superfluous});
    return true;
}

static bool measure_live(const struct replay *replay, uint32_t pack, struct error *err) {
    uint64_t seen_bytes;
    bool is_live = true;
    if (!index_seen_bytes(replay->index, pack, &seen_bytes, err) ||
        (replay->table->has_mirrors && !index_pack_is_live(replay->index, pack, &is_live, err)))
        return false;
    mirror_table_set_live(replay->table, pack, is_live ? seen_bytes : 0);
    index_mark_dirty(replay->index, pack);
    return true;
}

/* The longest file of each pack comes first. */
static int compare_found(const void *a, const void *b) {
    const struct found_pack *left = a;
    const struct found_pack *right = b;
    if (left->pack != right->pack)
        return left->pack < right->pack ? -1 : 1;
    return (left->size < right->size) - (left->size > right->size);
}

/* Takes the drives that cannot be listed out of *drives. */
static bool scan_drives(struct mirror_table *table, drive_mask *drives, uint32_t end_pack,
                        GArray *found, struct error *err) {
    FOR_EACH_SLOT(slot, *drives) {
        struct drive *drive = table->drives->slots[slot];
        if (mirror_scan_drive(table, drive, end_pack, found, err))
            continue;
        if (drive->is_built_in)
            return false;
        log_error("the packs of the drive %s cannot be listed: %s", drive->path, err->cause);
        *drives &= ~DRIVE_BIT(drive);
    }
    g_array_sort(found, compare_found);
    return true;
}

static bool replay_found(const struct replay *replay, const GArray *found, struct error *err) {
    const struct found_pack *packs = (const struct found_pack *)found->data;
    for (size_t i = 0; i < found->len; i++) {
        if (i && packs[i].pack == packs[i - 1].pack)
            continue;
        if (replay->is_rebuild && !replay->is_late)
            progress_bar_show("Rebuilding the index", i, found->len);
        if (!replay_pack(replay, packs[i], err) || !measure_live(replay, packs[i].pack, err))
            return false;
    }
    return true;
}

/* These are the packs of which no file was found. */
static bool measure_unlisted(const struct replay *replay, struct error *err) {
    g_autoptr(GArray) packs = mirror_table_list(replay->table);
    for (size_t i = 0; i < packs->len; i++) {
        const struct pack_mirrors *mirrors = &g_array_index(packs, struct pack_mirrors, i);
        if (!(mirrors->on.present & replay->table->scanned) &&
            !measure_live(replay, mirrors->pack, err))
            return false;
    }
    return true;
}

bool replay_packs(struct pack_watermark *watermark, struct mirror_table *table, struct error *err) {
    struct index *index = table->index;
    struct drive_view view = mirror_table_view(table);
    drive_mask drives = view.readable;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct found_pack));
    if (!scan_drives(table, &drives, UINT32_MAX, found, err))
        return false;
    table->scanned = drives;
    struct replay replay = {table, index, watermark->ts,
                            .open_pack = index_totals(index).checkpoint_pack, .listed = drives};

    if (replay.open_pack == 0)
        mirror_table_set_unindexed(table, view.existing & ~BUILT_IN_BIT);
    /* This file makes a rebuild that was cut short resume as a rebuild. */
    g_autofree char *flag = g_build_filename(store_path(index_store(index)), "REBUILDING", NULL);
    if (replay.open_pack == 0 && found->len && !file_replace(flag, SLICE(""), err))
        return false;
    replay.is_rebuild = g_file_test(flag, G_FILE_TEST_EXISTS);
    /* A drive that is away may have the only copy of a restamp. */
    if (replay.is_rebuild && drives != view.existing)
        replay.least_ts = MAX(replay.least_ts, hlc_of_ms(clock_wall_ms()));
    if (!replay_found(&replay, found, err) || !measure_unlisted(&replay, err))
        return false;
    mirror_table_set_unindexed(table, table->unindexed & ~drives);
    uint32_t last_pack = MAX(replay.open_pack, watermark->pack);
    if (found->len)
        last_pack = MAX(last_pack, g_array_index(found, struct found_pack, found->len - 1).pack);
    struct index_edit *edit = index_edit_begin(index);
    index_edit_checkpoint(edit, last_pack + 1, 0);
    index_edit_commit(edit);
    if (!replay.is_rebuild)
        return true;
    store_sync(index_store(index));
    return file_remove(flag, err);
}

bool replay_drives(struct pack_watermark *watermark, struct mirror_table *table, drive_mask drives,
                   struct error *err) {
    struct index_totals totals = index_totals(table->index);
    /* The restamps of these records went by while the index lacked them. */
    struct replay replay = {table, table->index,
                            MAX(pack_watermark_ts(watermark), totals.newest_ts), .is_rebuild = true,
                            .is_late = true};
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct found_pack));
    table->scanned &= ~drives;
    if (!scan_drives(table, &drives, totals.checkpoint_pack, found, err))
        return false;
    replay.listed = drives;
    if (!replay_found(&replay, found, err))
        return false;
    table->scanned |= drives;
    mirror_table_set_unindexed(table, table->unindexed & ~drives);
    return true;
}
