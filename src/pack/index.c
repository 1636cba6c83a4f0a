#include "src/pack/index.h"

#include "src/pack/index_rows.h"

enum {
    WRITE_BUFFER_BYTES = 8 * MIB,
};

struct index {
    struct store *store;
    GMutex writers_lock; /* Guards all below. */
    struct index_totals totals;
    GHashTable *dirty_packs;
    uint64_t damage_count;
};

struct edited_row {
    struct indexed_chunk before;
    struct indexed_chunk after;
};

struct index_edit {
    struct index *index;
    struct arena arena;
    GTree *rows;
    uint32_t seen_pack;
    uint32_t seen_bytes;
    struct index_totals totals;
};

static bool check_packs_id(struct index *index, const char *folder, uint64_t packs_id,
                           struct error *err) {
    if (index->totals.packs_id && index->totals.packs_id != packs_id)
        return error_set(err, ERR_CORRUPT, "%s was built from other packs: remove it to rebuild it",
                         folder);
    index->totals.packs_id = packs_id;
    return true;
}

bool index_open(const char *folder, uint64_t packs_id, struct index **out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct index *index = g_new0(struct index, 1);
    index->dirty_packs = g_hash_table_new(NULL, NULL);
    /* A lost index is created anew, and then rebuilt from the packs. */
    struct store_settings settings = {true, WRITE_BUFFER_BYTES};
    struct slice totals;
    if (!store_open(folder, settings, &index->store, err) ||
        !snapshot_get(store_latest(index->store), TOTALS_KEY, &arena, &totals, err) ||
        !totals_decode(totals, &index->totals, err) ||
        !check_packs_id(index, folder, packs_id, err)) {
        index_close(index);
        return false;
    }
    *out = index;
    return true;
}

void index_close(struct index *index) {
    if (!index)
        return;
    store_close(index->store);
    g_hash_table_unref(index->dirty_packs);
    g_free(index);
}

struct store *index_store(struct index *index) {
    return index->store;
}

struct index_totals index_totals(struct index *index) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&index->writers_lock);
    return index->totals;
}

struct checked_mark index_checked_mark(struct index *index) {
    AUTO_ARENA arena = {0};
    struct slice value;
    struct counters stored;
    struct error ignored;
    if (!snapshot_get(store_latest(index->store), CHECKED_KEY, &arena, &value, &ignored) ||
        !counters_decode(value, &stored, &ignored))
        return (struct checked_mark){0};
    return (struct checked_mark){stored.fields[0], stored.fields[1]};
}

uint64_t index_damage_count(struct index *index) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&index->writers_lock);
    return index->damage_count;
}

void index_set_checked_mark(struct index *index, struct checked_mark mark, uint64_t damage_count) {
    AUTO_ARENA arena = {0};
    g_autoptr(batch_t) batch = batch_new();
    batch_put(batch, CHECKED_KEY,
              counters_encode(&arena, &(struct counters){{mark.wall_ms, mark.roster_version}}));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&index->writers_lock);
    if (index->damage_count == damage_count)
        store_write(index->store, batch);
}

bool index_get(struct index *index, const struct sha256 *sha, struct indexed_chunk *out,
               struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice key = indexed_chunk_key(&arena, sha);
    struct slice value;
    return snapshot_get_cached(store_latest(index->store), key, &arena, &value, err) &&
           indexed_chunk_decode(key, value, out, err);
}

bool index_list(struct index *index, const struct sha256 *after, size_t limit, GArray *out,
                struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice prefix = family_prefix(FAMILY_CHUNK_INDEX);
    struct slice begin = after ? key_after(&arena, indexed_chunk_key(&arena, after)) : prefix;
    g_autoptr(scan_t) scan =
        scan_open(store_latest(index->store), begin, key_prefix_end(&arena, prefix));
    struct slice key;
    struct slice value;
    for (size_t count = 0; count < limit && scan_next(scan, &key, &value); count++) {
        struct indexed_chunk row;
        if (!indexed_chunk_decode(key, value, &row, err))
            return false;
        g_array_append_val(out, row);
    }
    return scan_status(scan, err);
}

struct index_edit *index_edit_begin(struct index *index) {
    struct index_edit *edit = g_new0(struct index_edit, 1);
    edit->index = index;
    edit->rows = g_tree_new(sha256_compare);
    g_mutex_lock(&index->writers_lock);
    edit->totals = index->totals;
    return edit;
}

struct indexed_chunk *index_edit_row(struct index_edit *edit, const struct sha256 *sha,
                                     struct error *err) {
    struct edited_row *row = g_tree_lookup(edit->rows, sha);
    if (row)
        return &row->after;
    row = arena_new(&edit->arena, struct edited_row, 1);
    if (!index_get(edit->index, sha, &row->before, err))
        return NULL;
    row->after = row->before;
    g_tree_insert(edit->rows, &row->before.sha, row);
    return &row->after;
}

void index_edit_mark_dirty(struct index_edit *edit, uint32_t pack) {
    g_hash_table_add(edit->index->dirty_packs, GUINT_TO_POINTER(pack));
}

static bool edit_restamps(struct index_edit *edit, const struct record *record, struct error *err) {
    struct cursor shas = {.rest = record->payload};
    while (shas.rest.len >= sizeof(struct sha256)) {
        struct sha256 sha;
        cursor_copy(&shas, sha.bytes, sizeof sha.bytes);
        struct indexed_chunk *row = index_edit_row(edit, &sha, err);
        if (!row)
            return false;
        if (row->pack_range.length)
            row->written_at_ts = MAX(row->written_at_ts, record->written_at_ts);
    }
    /* A chunk that is not held may yet turn up on a drive that is away, and then gets this. */
    edit->totals.newest_ts = MAX(edit->totals.newest_ts, record->written_at_ts);
    /* No row points at a restamp, so it is dead from the start. */
    index_edit_mark_dirty(edit, record->pack_range.pack);
    return true;
}

bool index_edit_record(struct index_edit *edit, const struct record *record, struct error *err) {
    if (record->kind == RECORD_RESTAMP)
        return edit_restamps(edit, record, err);
    struct indexed_chunk *row = index_edit_row(edit, &record->sha, err);
    if (!row)
        return false;
    /* The newest copy wins, since it may have been written because the older one is damaged. */
    if (row->pack_range.length)
        index_edit_mark_dirty(edit, row->pack_range.pack);
    row->pack_range = record->pack_range;
    row->is_damaged = false;
    row->written_at_ts = MAX(row->written_at_ts, record->written_at_ts);
    return true;
}

void index_edit_see(struct index_edit *edit, uint32_t pack, uint32_t offset) {
    edit->seen_pack = pack;
    edit->seen_bytes = offset;
}

void index_edit_checkpoint(struct index_edit *edit, uint32_t pack, uint32_t offset) {
    index_edit_see(edit, pack, offset);
    edit->totals.checkpoint_pack = pack;
    edit->totals.checkpoint_offset = offset;
}

static void write_row(struct index_edit *edit, const struct edited_row *row, struct batch *batch) {
    struct arena *arena = &edit->arena;
    struct pack_range old = row->before.pack_range;
    struct pack_range new = row->after.pack_range;
    bool moved = !pack_range_equal(old, new);
    if (moved && old.length) {
        batch_delete(batch, pack_range_key(arena, old.pack, old.offset), sizeof(struct sha256));
        index_edit_mark_dirty(edit, old.pack);
        edit->totals.chunks--;
        edit->totals.stored_bytes -= old.length;
    }
    if (moved && new.length) {
        batch_put(batch, pack_range_key(arena, new.pack, new.offset),
                  pack_range_encode(arena, &row->after));
        edit->totals.chunks++;
        edit->totals.stored_bytes += new.length;
    }
    if (moved && !new.length)
        batch_delete(batch, indexed_chunk_key(arena, &row->before.sha), sizeof(struct pack_range));
    else if (moved || row->before.written_at_ts != row->after.written_at_ts ||
             row->before.is_damaged != row->after.is_damaged)
        batch_put(batch, indexed_chunk_key(arena, &row->after.sha),
                  indexed_chunk_encode(arena, &row->after));
    if (row->after.is_damaged && !row->before.is_damaged) {
        batch_delete(batch, CHECKED_KEY, 0);
        edit->index->damage_count++;
    }
    edit->totals.newest_ts = MAX(edit->totals.newest_ts, row->after.written_at_ts);
}

void index_edit_commit(struct index_edit *edit) {
    g_autoptr(batch_t) batch = batch_new();
    for (GTreeNode *node = g_tree_node_first(edit->rows); node; node = g_tree_node_next(node))
        write_row(edit, g_tree_node_value(node), batch);
    if (edit->seen_bytes)
        batch_put(batch, seen_key(&edit->arena, edit->seen_pack),
                  number_encode(&edit->arena, edit->seen_bytes));
    batch_put(batch, TOTALS_KEY, totals_encode(&edit->arena, &edit->totals));
    store_write(edit->index->store, batch);
    edit->index->totals = edit->totals;
    index_edit_abort(edit);
}

void index_edit_abort(struct index_edit *edit) {
    g_mutex_unlock(&edit->index->writers_lock);
    g_tree_unref(edit->rows);
    arena_release(&edit->arena);
    g_free(edit);
}

bool index_seen_bytes(struct index *index, uint32_t pack, uint64_t *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice value;
    return snapshot_get(store_latest(index->store), seen_key(&arena, pack), &arena, &value, err) &&
           number_decode(value, out, err);
}

bool index_list_packs(struct index *index, GArray *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice prefix = family_prefix(FAMILY_PACK);
    g_autoptr(scan_t) scan =
        scan_open(store_latest(index->store), prefix, key_prefix_end(&arena, prefix));
    struct slice key;
    struct slice value;
    while (scan_next(scan, &key, &value)) {
        struct cursor name = {.rest = key_scope(FAMILY_PACK, key)};
        g_array_append_vals(out, &(uint32_t){(uint32_t)cursor_fixed(&name, 4)}, 1);
    }
    return scan_status(scan, err);
}

bool index_pack_is_live(struct index *index, uint32_t pack, bool *out, struct error *err) {
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, index, pack, 0);
    struct pack_range range;
    struct indexed_chunk row;
    *out = false;
    for (struct sha256 sha; !*out && pack_range_walk_next(&walk, &range, &sha);) {
        if (!index_get(index, &sha, &row, err))
            return false;
        *out = !row.is_damaged;
    }
    return pack_range_walk_status(&walk, err);
}

void index_forget_pack(struct index *index, uint32_t pack) {
    AUTO_ARENA arena = {0};
    g_autoptr(batch_t) batch = batch_new();
    batch_delete(batch, seen_key(&arena, pack), sizeof(uint64_t));
    store_write(index->store, batch);
}

void index_mark_dirty(struct index *index, uint32_t pack) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&index->writers_lock);
    g_hash_table_add(index->dirty_packs, GUINT_TO_POINTER(pack));
}

GArray *index_take_dirty(struct index *index) {
    GArray *packs = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&index->writers_lock);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, index->dirty_packs);
    for (void *pack; g_hash_table_iter_next(&iterator, &pack, NULL);)
        g_array_append_vals(packs, &(uint32_t){GPOINTER_TO_UINT(pack)}, 1);
    g_hash_table_remove_all(index->dirty_packs);
    return packs;
}

void pack_range_walk_open(struct pack_range_walk *walk, struct index *index, uint32_t pack,
                          uint32_t from_offset) {
    pack_range_walk_open_through(walk, index, pack, from_offset, pack);
}

void pack_range_walk_open_through(struct pack_range_walk *walk, struct index *index, uint32_t pack,
                                  uint32_t from_offset, uint32_t last_pack) {
    *walk = (struct pack_range_walk){0};
    g_mutex_lock(&index->writers_lock);
    walk->snapshot = store_snapshot(index->store);
    walk->totals = index->totals;
    g_mutex_unlock(&index->writers_lock);
    walk->scan = scan_open(walk->snapshot, pack_range_key(&walk->arena, pack, from_offset),
                           pack_range_key(&walk->arena, last_pack, UINT32_MAX));
}

bool pack_range_walk_next(struct pack_range_walk *walk, struct pack_range *pack_range,
                          struct sha256 *sha) {
    struct slice key;
    struct slice value;
    if (!scan_next(walk->scan, &key, &value))
        return false;
    walk->damaged = !pack_range_decode(key, value, pack_range, sha);
    return !walk->damaged;
}

bool pack_range_walk_status(struct pack_range_walk *walk, struct error *err) {
    if (walk->damaged)
        return error_set(err, ERR_CORRUPT,
                         "the index's row of a pack range is damaged or of a newer format");
    return scan_status(walk->scan, err);
}

void pack_range_walk_close(struct pack_range_walk *walk) {
    g_clear_pointer(&walk->scan, scan_close);
    g_clear_pointer(&walk->snapshot, snapshot_release);
    arena_release(&walk->arena);
}
