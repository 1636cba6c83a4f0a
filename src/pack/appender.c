/* An append has two steps. Callers write one after the other, and then share a sync. The steps
 * overlap: later callers write while the records of earlier ones are being synced. */
#include "src/pack/appender.h"

#include <stdatomic.h>

#include "src/base/thread/group_commit.h"
#include "src/pack/pack.h"

enum {
    PACK_BYTES = 128 * MIB, /* A pack is sealed once it has reached this size. */
    /* The page cache serves the reads that often follow a write, but filling it is slow. Writes
     * bypass it while this many bytes are waiting to be written. */
    DIRECT_BACKLOG_BYTES = 8 * MIB,
    /* After this many short appends in a row, zeros are written ahead. A sync that does not grow
     * the file takes half as long, which outweighs writing a short append's place twice. */
    SHORT_APPENDS_MIN = 256,
    SHORT_APPEND_BYTES = 32 * KIB,
    ZEROS_BYTES = 256 * KIB,
    DIRECT_BYTES_MIN = 512 * KIB, /* Large enough that padding to whole blocks wastes little. */
};
G_STATIC_ASSERT((size_t)DIRECT_BYTES_MIN >= SLAB_ALIGNED_MIN);

struct append {
    GList link;
    publish_fn *publish;
    void *context;
    uint32_t pack; /* 0 until the write begins. */
    uint32_t end;
    size_t len;
    struct error *err;
    bool succeeded;
};

/* The locks are taken in this order. */
struct appender {
    struct mirror_table *table;
    struct pack_watermark *watermark;
    struct index *index;
    atomic_size_t backlog_bytes;
    struct group_commit syncs;

    /* Guards the next six fields. `pack` and `file` change only while no append is unsynced. */
    GMutex pack_lock;
    uint32_t pack;
    struct mirrored_file *file; /* NULL until the pack gets its first record. */
    drive_mask drives;
    uint32_t size;
    uint32_t zeros_end;
    size_t short_appends;

    GMutex sync_lock;
    /* A later sync of this pack might succeed without the data, so none is tried. */
    atomic_bool has_failed_sync;
    struct error sync_failure;
    GMutex queue_lock;
    GQueue unsynced; /* Of struct append, in the order of their offsets. */
};

struct appender *appender_new(struct mirror_table *table, struct pack_watermark *watermark) {
    struct appender *appender = g_new0(struct appender, 1);
    appender->table = table;
    appender->watermark = watermark;
    appender->index = table->index;
    appender->pack = index_totals(table->index).checkpoint_pack;
    return appender;
}

void appender_free(struct appender *appender) {
    if (!appender)
        return;
    mirrored_file_close(appender->file);
    g_free(appender);
}

static GQueue take_unsynced(struct appender *appender) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->queue_lock);
    GQueue taken = appender->unsynced;
    g_queue_init(&appender->unsynced);
    return taken;
}

static bool publish_all(struct appender *appender, const GQueue *appends, struct error *err) {
    uint64_t bytes = 0;
    struct index_edit *edit = index_edit_begin(appender->index);
    for (const GList *link = appends->head; link; link = link->next) {
        const struct append *append = link->data;
        if (!append->publish(edit, append->context, err)) {
            index_edit_abort(edit);
            return false;
        }
        index_edit_checkpoint(edit, appender->pack, append->end);
        bytes += append->len;
    }
    index_edit_commit(edit);
    mirror_table_add_live(appender->table, appender->pack, bytes);
    return true;
}

/* On return, every append that was written before the call has succeeded or failed. */
static void sync_and_publish(struct appender *appender) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->sync_lock);
    GQueue appends = take_unsynced(appender);
    if (appends.length == 0)
        return;
    if (!appender->has_failed_sync)
        appender->has_failed_sync = !mirrored_file_sync(appender->file, &appender->sync_failure);
    struct error err = appender->sync_failure;
    bool succeeded = !appender->has_failed_sync && publish_all(appender, &appends, &err);
    for (const GList *link = appends.head; link; link = link->next) {
        struct append *append = link->data;
        append->succeeded = succeeded;
        if (!succeeded)
            *append->err = err;
    }
}

static void seal_locked(struct appender *appender) {
    sync_and_publish(appender);
    g_clear_pointer(&appender->file, mirrored_file_close);
    appender->has_failed_sync = false;
    struct index_edit *edit = index_edit_begin(appender->index);
    if (appender->zeros_end > appender->size)
        index_edit_mark_dirty(edit, appender->pack);
    appender->pack++;
    appender->size = 0;
    appender->zeros_end = 0;
    appender->short_appends = 0;
    index_edit_checkpoint(edit, appender->pack, 0);
    index_edit_commit(edit);
}

void appender_seal(struct appender *appender, uint32_t pack) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->pack_lock);
    if (appender->pack == pack)
        seal_locked(appender);
}

void appender_leave_lost_drives(struct appender *appender) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->pack_lock);
    if (appender->file &&
        appender->drives & ~drive_set_select(appender->table->drives, drive_is_in_service))
        seal_locked(appender);
}

static drive_mask choose_drives(const struct drive_set *set, drive_mask eligible, size_t width) {
    struct mirror_candidate candidates[DRIVE_SLOTS];
    size_t count = 0;
    FOR_EACH_SLOT(slot, eligible) {
        const struct drive *drive = set->slots[slot];
        candidates[count++] = (struct mirror_candidate){slot, drive->free_bytes, drive->device,
                                                        drive->is_full, 1 - g_random_double()};
    }
    return mirror_plan_choose(candidates, count, width);
}

/* The pack enters the table before its drives are checked again, so a drain either finds it there
 * or has kept it from getting records. */
static bool create_pack(struct appender *appender, drive_mask drives, struct error *err) {
    const struct drive_set *set = appender->table->drives;
    g_autofree char *name = pack_name(appender->pack);
    appender->drives = drives;
    mirror_table_add(appender->table, appender->pack,
                     (struct mirror_masks){drives, drives, .whole = drives});
    if (!mirrored_file_create(set, drives, name, &appender->file, err))
        return false;
    return !(drives & ~drive_set_select(set, drive_is_in_service)) ||
           error_set(err, ERR_UNAVAILABLE, "a drive has just left service");
}

/* Ensures that the newest pack is open, on as many drives as the batch can have. */
static bool prepare_pack(struct appender *appender, const struct record_batch *batch,
                         struct append *append) {
    struct drive_view view = mirror_table_view(appender->table);
    drive_mask eligible = batch->uses_reserve ? view.has_reserve : view.roomy;
    size_t width = mirror_plan_width(&view, eligible);
    size_t least = MAX(batch->least_copies, 1);
    if (width < least && mirror_plan_width(&view, view.active & view.sound) >= least)
        return error_set(append->err, ERR_DISK_FULL, "too few drives have room");
    if (width < least)
        return error_set(append->err, ERR_UNAVAILABLE, "too few drives are in service");
    if (appender->file && (appender->has_failed_sync || appender->drives & ~eligible ||
                           mirror_count(appender->drives) != width))
        seal_locked(appender);
    if (appender->file)
        return true;
    if (!pack_watermark_raise(appender->watermark, 0, appender->pack, append->err))
        return false;
    if (create_pack(appender, choose_drives(appender->table->drives, eligible, width), append->err))
        return true;
    append->pack = appender->pack;
    seal_locked(appender);
    return false;
}

/* Returns up to where zeros are to follow this append, or 0. */
static uint32_t plan_zeros(struct appender *appender, size_t len) {
    appender->short_appends = len <= SHORT_APPEND_BYTES ? appender->short_appends + 1 : 0;
    if (appender->short_appends < SHORT_APPENDS_MIN || appender->size <= appender->zeros_end)
        return 0;
    appender->zeros_end = appender->size + ZEROS_BYTES - appender->size % ZEROS_BYTES;
    return appender->zeros_end;
}

static bool write_batch(struct appender *appender, struct record_batch *batch,
                        struct append *append) {
    appender->backlog_bytes += batch->len;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->pack_lock);
    appender->backlog_bytes -= batch->len;
    if (!prepare_pack(appender, batch, append))
        return false;
    batch->skips_cache |= appender->backlog_bytes >= DIRECT_BACKLOG_BYTES;
    batch->copies = mirror_count(appender->drives);
    append->pack = appender->pack;
    bool is_direct = batch->skips_cache && batch->len >= DIRECT_BYTES_MIN;
    struct slice bytes = record_batch_place(batch, appender->pack, &appender->size, is_direct);
    struct mirrored_write write = {&batch->slab,
                                   batch->capacity,
                                   bytes.len,
                                   batch->records[0].pack_range.offset,
                                   plan_zeros(appender, bytes.len),
                                   is_direct};
    if (!mirrored_file_write(appender->file, write, append->err)) {
        seal_locked(appender);
        return error_wrap(append->err, "a pack");
    }
    append->end = appender->size;
    g_mutex_lock(&appender->queue_lock);
    g_queue_push_tail_link(&appender->unsynced, &append->link);
    g_mutex_unlock(&appender->queue_lock);
    if (appender->size >= PACK_BYTES)
        seal_locked(appender);
    return true;
}

static void sync_for_group(void *appender, void *const *jobs G_GNUC_UNUSED,
                           size_t count G_GNUC_UNUSED) {
    sync_and_publish(appender);
}

static bool try_append(struct appender *appender, struct record_batch *batch, publish_fn *publish,
                       void *context, struct error *err) {
    static const struct group_rules rules = {sync_for_group, .leaders_max = 1};
    struct append append = {{.data = &append}, publish, context, .len = batch->len, .err = err};
    if (write_batch(appender, batch, &append))
        group_commit_run(&appender->syncs, &rules, appender, &append, 0);
    /* Whatever the failed append wrote is dead. The cleaner looks only below the checkpoint, so the
     * pack is sealed to let it return that space. */
    if (!append.succeeded && append.pack) {
        appender_seal(appender, append.pack);
        index_mark_dirty(appender->index, append.pack);
    }
    return append.succeeded;
}

/* Only a change of the drives gives another try a better chance. */
bool appender_append(struct appender *appender, struct record_batch *batch, publish_fn *publish,
                     void *context, struct error *err) {
    for (size_t tries = 0; tries < DRIVE_SLOTS; tries++) {
        uint64_t changes = drive_set_changes(appender->table->drives);
        if (try_append(appender, batch, publish, context, err))
            return true;
        if (drive_set_changes(appender->table->drives) == changes)
            break;
    }
    return false;
}
