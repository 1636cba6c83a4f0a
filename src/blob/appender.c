#include "src/blob/appender.h"

#include <semaphore.h>

#include "src/base/file.h"
#include "src/blob/pack.h"

enum {
    PACK_BYTES = 128 * MIB, /* A pack is sealed once it has reached this. */
    GROUP_BYTES = 32 * MIB,
};

struct append {
    struct record *records;
    size_t count;
    publish_fn *publish;
    void *context;
    struct error *err;
    bool finished;
    bool succeeded;
    sem_t turn; /* Posted when it is finished, or is to lead the next group. */
};

struct appender {
    char *folder;
    struct floor *floor;
    struct index *index;

    GMutex queue_lock;
    GQueue waiting;
    bool has_leader;

    GMutex pack_lock;
    uint32_t pack;
    uint32_t size;
    int fd; /* -1 until the pack gets its first record. */
};

struct appender *appender_new(const char *folder, struct floor *floor, struct index *index) {
    struct appender *appender = g_new0(struct appender, 1);
    appender->folder = g_strdup(folder);
    appender->floor = floor;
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

static void seal_locked(struct appender *appender) {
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

static bool write_group(struct appender *appender, const GPtrArray *group, struct error *err) {
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    for (size_t i = 0; i < group->len; i++) {
        const struct append *append = group->pdata[i];
        for (struct record *record = append->records; record < append->records + append->count;
             record++) {
            uint32_t length = (uint32_t)(RECORD_HEADER_SIZE + record->payload.len);
            record->extent = (struct extent){appender->pack, appender->size, length};
            appender->size += length;
            g_ptr_array_add(records, record);
        }
    }
    if (!pack_write(appender->fd, (struct record **)records->pdata, records->len, err))
        return false;
    file_sync(appender->fd, appender->folder);
    return true;
}

static bool publish_group(struct appender *appender, const GPtrArray *group, struct error *err) {
    struct index_edit *edit = index_edit_begin(appender->index);
    for (size_t i = 0; i < group->len; i++) {
        const struct append *append = group->pdata[i];
        if (!append->publish(edit, append->context, err)) {
            index_edit_abort(edit);
            return false;
        }
    }
    index_edit_checkpoint(edit, appender->pack, appender->size);
    index_edit_commit(edit);
    return true;
}

static bool commit_group(struct appender *appender, const GPtrArray *group, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->pack_lock);
    uint32_t pack = appender->pack;
    if (appender->fd < 0 && !(floor_raise(appender->floor, 0, pack, err) &&
                              pack_create(appender->folder, pack, &appender->fd, err)))
        return false;
    bool committed = write_group(appender, group, err) && publish_group(appender, group, err);
    if (!committed || appender->size >= PACK_BYTES)
        seal_locked(appender);
    if (!committed)
        index_mark_dirty(appender->index, pack);
    return committed;
}

static GPtrArray *take_group(struct appender *appender) {
    GPtrArray *group = g_ptr_array_new();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->queue_lock);
    for (size_t bytes = 0; appender->waiting.length && bytes < GROUP_BYTES;) {
        struct append *append = g_queue_pop_head(&appender->waiting);
        g_ptr_array_add(group, append);
        for (size_t i = 0; i < append->count; i++)
            bytes += RECORD_HEADER_SIZE + append->records[i].payload.len;
    }
    return group;
}

static void hand_over_lead(struct appender *appender) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&appender->queue_lock);
    struct append *next = g_queue_peek_head(&appender->waiting);
    appender->has_leader = next != NULL;
    if (next)
        sem_post(&next->turn);
}

/* The caller is first in the queue, so its own append is in the group. */
static void lead_group(struct appender *appender) {
    g_autoptr(GPtrArray) group = take_group(appender);
    struct error err;
    bool succeeded = commit_group(appender, group, &err);
    hand_over_lead(appender);
    for (size_t i = 0; i < group->len; i++) {
        struct append *append = group->pdata[i];
        if (!succeeded)
            *append->err = err;
        append->succeeded = succeeded;
        append->finished = true;
        sem_post(&append->turn);
    }
}

bool appender_append(struct appender *appender, struct record *records, size_t count,
                     publish_fn *publish, void *context, struct error *err) {
    struct append append = {
        .records = records, .count = count, .publish = publish, .context = context, .err = err};
    sem_init(&append.turn, 0, 0);
    g_mutex_lock(&appender->queue_lock);
    g_queue_push_tail(&appender->waiting, &append);
    if (!appender->has_leader)
        sem_post(&append.turn);
    appender->has_leader = true;
    g_mutex_unlock(&appender->queue_lock);

    while (sem_wait(&append.turn) != 0)
        continue; /* Interrupted by a signal. */
    if (!append.finished)
        lead_group(appender);
    sem_destroy(&append.turn);
    return append.succeeded;
}
