/* An append has two steps. Callers write one after the other, and then share a sync. The steps
 * overlap: later callers write while the records of earlier ones are being synced. */
#include "src/pack/appender.h"

#include <stdatomic.h>

#include "src/base/io/file.h"
#include "src/base/thread/group_commit.h"
#include "src/pack/pack.h"

enum {
    PACK_BYTES = 128 * MIB, /* A pack is sealed once it has reached this size. */
    /* The page cache serves the reads that often follow a write, but filling it is slow. Writes
     * bypass it while this many bytes are waiting to be written. */
    DIRECT_BACKLOG_BYTES = 8 * MIB,
};

struct append {
    GList link;
    publish_fn *publish;
    void *context;
    uint32_t pack; /* 0 until the write begins. */
    uint32_t end;
    struct error *err;
    bool succeeded;
};

/* The locks are taken in this order. */
struct appender {
    char *folder;
    struct pack_watermark *watermark;
    struct index *index;
    atomic_size_t backlog_bytes;
    struct group_commit syncs;

    /* Guards the next three fields. `pack` and `fd` change only while no append is unsynced. */
    GMutex pack_lock;
    uint32_t pack;
    int fd; /* -1 until the pack gets its first record. */
    uint32_t size;

    GMutex sync_lock;
    GMutex queue_lock;
    GQueue unsynced; /* Of struct append, in the order of their offsets. */
};

struct appender *appender_new(const char *folder, struct pack_watermark *watermark,
                              struct index *index) {
    struct appender *appender = g_new0(struct appender, 1);
    appender->folder = g_strdup(folder);
    appender->watermark = watermark;
    appender->index = index;
    appender->pack = index_totals(index).checkpoint_pack;
    appender->fd = -1;
    return appender;
}

void appender_free(struct appender *appender) {
    if (!appender)
        return;
    file_close_at(&appender->fd);
    g_free(appender->folder);
    g_free(appender);
}

static GQueue take_unsynced(struct appender *appender) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->queue_lock);
    GQueue taken = appender->unsynced;
    g_queue_init(&appender->unsynced);
    return taken;
}

static bool publish_all(struct appender *appender, const GQueue *appends, struct error *err) {
    struct index_edit *edit = index_edit_begin(appender->index);
    for (const GList *link = appends->head; link; link = link->next) {
        const struct append *append = link->data;
        if (!append->publish(edit, append->context, err)) {
            index_edit_abort(edit);
            return false;
        }
        index_edit_checkpoint(edit, appender->pack, append->end);
    }
    index_edit_commit(edit);
    return true;
}

/* On return, every append that was written before the call has succeeded or failed. */
static void sync_and_publish(struct appender *appender) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->sync_lock);
    GQueue appends = take_unsynced(appender);
    if (appends.length == 0)
        return;
    file_sync(appender->fd, appender->folder);
    struct error err;
    bool succeeded = publish_all(appender, &appends, &err);
    for (const GList *link = appends.head; link; link = link->next) {
        struct append *append = link->data;
        append->succeeded = succeeded;
        if (!succeeded)
            *append->err = err;
    }
}

static void seal_locked(struct appender *appender) {
    sync_and_publish(appender);
    file_close_at(&appender->fd);
    appender->pack++;
    appender->size = 0;
    struct index_edit *edit = index_edit_begin(appender->index);
    index_edit_checkpoint(edit, appender->pack, 0);
    index_edit_commit(edit);
}

void appender_seal(struct appender *appender, uint32_t pack) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->pack_lock);
    if (appender->pack == pack)
        seal_locked(appender);
}

static bool write_batch(struct appender *appender, struct record_batch *batch,
                        struct append *append) {
    appender->backlog_bytes += batch->len;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->pack_lock);
    appender->backlog_bytes -= batch->len;
    uint32_t pack = appender->pack;
    if (appender->fd < 0 && !(pack_watermark_raise(appender->watermark, 0, pack, append->err) &&
                              pack_create(appender->folder, pack, &appender->fd, append->err)))
        return false;
    batch->skips_cache |= appender->backlog_bytes >= DIRECT_BACKLOG_BYTES;
    append->pack = pack;
    if (!pack_write(appender->fd, pack, &appender->size, batch, append->err)) {
        seal_locked(appender);
        return false;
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

bool appender_append(struct appender *appender, struct record_batch *batch, publish_fn *publish,
                     void *context, struct error *err) {
    static const struct group_rules rules = {sync_for_group, .leaders_max = 1};
    struct append append = {{.data = &append}, publish, context, .err = err};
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
