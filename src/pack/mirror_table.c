#include "src/pack/mirror_table.h"

#include "src/pack/index_rows.h"

enum {
    DEFAULT_COPIES = 3, /* Until the node says otherwise, as the default parity asks of it. */
    UNINDEXED_ROW = 0,  /* No pack has this number, so its row lists the unindexed drives. */
};

static int compare_packs(const void *a, const void *b, void *context G_GNUC_UNUSED) {
    return (GPOINTER_TO_UINT(a) > GPOINTER_TO_UINT(b)) -
           (GPOINTER_TO_UINT(a) < GPOINTER_TO_UINT(b));
}

static struct pack_mirrors *find(const struct mirror_table *table, uint32_t pack) {
    return g_tree_lookup(table->packs, GUINT_TO_POINTER(pack));
}

static struct pack_mirrors *enter(struct mirror_table *table, uint32_t pack) {
    struct pack_mirrors *mirrors = g_new0(struct pack_mirrors, 1);
    mirrors->pack = pack;
    g_tree_insert(table->packs, GUINT_TO_POINTER(pack), mirrors);
    return mirrors;
}

static bool load_row(struct mirror_table *table, struct slice key, struct slice value,
                     struct error *err) {
    struct mirror_row row;
    if (!mirror_row_decode(key, value, &row, err))
        return false;
    struct mirror_masks unindexed = {0};
    struct mirror_masks *on = row.pack == UNINDEXED_ROW ? &unindexed : &enter(table, row.pack)->on;
    for (size_t i = 0; i < row.count; i++) {
        const struct drive *drive = drive_set_find(table->drives, row.mirrors[i].drive);
        drive_mask bit = drive ? DRIVE_BIT(drive) : 0;
        on->present |= bit;
        on->known |= row.mirrors[i].is_known ? bit : 0;
        on->whole |= row.mirrors[i].is_whole ? bit : 0;
        on->behind |= row.mirrors[i].is_behind ? bit : 0;
    }
    table->unindexed |= unindexed.present;
    table->has_mirrors = true;
    return true;
}

bool mirror_table_open(struct mirror_table *table, struct drive_set *drives, struct index *index,
                       struct error *err) {
    AUTO_ARENA arena = {0};
    table->drives = drives;
    table->index = index;
    table->wanted_copies = DEFAULT_COPIES;
    table->packs = g_tree_new_full(compare_packs, NULL, NULL, g_free);
    g_autoptr(scan_t) scan = scan_open(store_latest(index_store(index)), MIRROR_ROW_PREFIX,
                                       key_prefix_end(&arena, MIRROR_ROW_PREFIX));
    for (struct slice key, value; scan_next(scan, &key, &value);)
        if (!load_row(table, key, value, err))
            return false;
    return scan_status(scan, err);
}

void mirror_table_close(struct mirror_table *table) {
    g_clear_pointer(&table->packs, g_tree_unref);
}

struct drive_view mirror_table_view(const struct mirror_table *table) {
    struct drive_view view = {.wanted_copies = table->wanted_copies};
    FOR_EACH_DRIVE(drive, table->drives) {
        drive_mask bit = DRIVE_BIT(drive);
        bool may_write =
            drive_is_in_service(drive) && (drive->is_built_in || !table->drives->is_read_only);
        view.existing |= bit;
        view.readable |= drive_is_readable(drive) ? bit : 0;
        view.sound |= drive_is_sound(drive) ? bit : 0;
        view.active |= drive->role == DRIVE_ACTIVE ? bit : 0;
        view.draining |= drive->role == DRIVE_DRAINING ? bit : 0;
        view.roomy |= may_write && !drive->is_full ? bit : 0;
        view.has_reserve |= may_write && drive->free_bytes >= MOVE_ROOM_BYTES ? bit : 0;
    }
    view.has_reserve |= view.roomy;
    view.awaited = table->awaited & view.existing & ~view.sound;
    return view;
}

struct pack_mirrors mirror_table_get(struct mirror_table *table, uint32_t pack) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    const struct pack_mirrors *mirrors = find(table, pack);
    return mirrors ? *mirrors : (struct pack_mirrors){0};
}

GArray *mirror_table_list(struct mirror_table *table) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct pack_mirrors));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    for (GTreeNode *node = g_tree_node_first(table->packs); node; node = g_tree_node_next(node))
        g_array_append_vals(list, g_tree_node_value(node), 1);
    return list;
}

struct mirror_summary mirror_table_summarize(struct mirror_table *table) {
    struct drive_view view = mirror_table_view(table);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    if (table->has_summary && memcmp(&view, &table->summary_view, sizeof view) == 0)
        return table->summary;
    struct mirror_summary summary = {.least_copies = SIZE_MAX};
    for (GTreeNode *node = g_tree_node_first(table->packs); node; node = g_tree_node_next(node)) {
        const struct pack_mirrors *mirrors = g_tree_node_value(node);
        if (mirrors->live_bytes)
            summary.least_copies = MIN(summary.least_copies, mirror_plan_copies(&view, mirrors));
        summary.unhealed_bytes += mirror_plan_is_unhealed(&view, mirrors) ? mirrors->live_bytes : 0;
    }
    table->has_summary = true;
    table->summary_view = view;
    table->summary = summary;
    return summary;
}

static void save_row(struct mirror_table *table, uint32_t pack, struct mirror_masks on) {
    struct mirror_row row = {.pack = pack};
    FOR_EACH_DRIVE(drive, table->drives) {
        drive_mask bit = DRIVE_BIT(drive);
        if (!drive->is_built_in && on.present & bit)
            row.mirrors[row.count++] =
                (struct listed_mirror){drive->id, on.known & bit, on.whole & bit, on.behind & bit};
    }
    AUTO_ARENA arena = {0};
    g_autoptr(batch_t) batch = batch_new();
    batch_put(batch, mirror_row_key(&arena, row.pack), mirror_row_encode(&arena, &row));
    store_write(index_store(table->index), batch);
}

static void change_locked(struct mirror_table *table, struct pack_mirrors *mirrors,
                          struct mirror_masks on) {
    if (memcmp(&on, &mirrors->on, sizeof on) == 0)
        return;
    mirrors->on = on;
    table->has_summary = false;
    if (on.present == BUILT_IN_BIT)
        return;
    table->has_mirrors = true;
    save_row(table, mirrors->pack, on);
}

void mirror_table_add(struct mirror_table *table, uint32_t pack, struct mirror_masks added) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    struct pack_mirrors *mirrors = find(table, pack);
    if (!mirrors && !added.present)
        return;
    mirrors = mirrors ? mirrors : enter(table, pack);
    struct mirror_masks on = mirrors->on;
    on.present |= added.present;
    on.known |= added.known & on.present;
    on.whole |= added.whole & on.present;
    on.behind |= added.behind & on.present & ~BUILT_IN_BIT;
    change_locked(table, mirrors, on);
}

void mirror_table_take(struct mirror_table *table, uint32_t pack, struct mirror_masks taken) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    struct pack_mirrors *mirrors = find(table, pack);
    if (!mirrors)
        return;
    struct mirror_masks on = mirrors->on;
    on.present &= ~taken.present | BUILT_IN_BIT;
    on.known &= on.present & (~taken.known | BUILT_IN_BIT);
    on.whole &= on.present & (~taken.whole | BUILT_IN_BIT);
    on.behind &= on.present & ~taken.behind;
    change_locked(table, mirrors, on);
}

void mirror_table_set_live(struct mirror_table *table, uint32_t pack, uint64_t live_bytes) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    struct pack_mirrors *mirrors = find(table, pack);
    if (mirrors)
        mirrors->live_bytes = live_bytes;
    table->has_summary = false;
}

void mirror_table_add_live(struct mirror_table *table, uint32_t pack, uint64_t bytes) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    struct pack_mirrors *mirrors = find(table, pack);
    if (!mirrors)
        return;
    /* This is called for every append, so it keeps the summary where that stays true. */
    table->has_summary &= mirrors->live_bytes && !table->summary.unhealed_bytes;
    mirrors->live_bytes += bytes;
}

void mirror_table_forget(struct mirror_table *table, uint32_t pack) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    g_tree_remove(table->packs, GUINT_TO_POINTER(pack));
    table->has_summary = false;
    if (!table->has_mirrors)
        return;
    AUTO_ARENA arena = {0};
    g_autoptr(batch_t) batch = batch_new();
    batch_delete(batch, mirror_row_key(&arena, pack), sizeof(struct listed_mirror));
    store_write(index_store(table->index), batch);
}

void mirror_table_set_unindexed(struct mirror_table *table, drive_mask drives) {
    if (atomic_exchange(&table->unindexed, drives) != drives)
        save_row(table, UNINDEXED_ROW, (struct mirror_masks){.present = drives});
}
