#include "src/base/mem/spool.h"

#include "src/base/clock.h"
#include "src/base/mem/disk_reserve.h"
#include "src/base/mem/spill_file.h"

enum {
    GROWTH = 4,
    /* A growing spool stops moving others to disk once it has freed this many times its own new
     * capacity. */
    EVICTED_PER_BYTE = 4,
};

struct spool {
    struct budget *budget;
    GList link; /* These three are guarded by the budget's lock. */
    bool is_listed;
    uint64_t listed_at_ms;

    GMutex lock; /* Guards all below, because another thread may move the spool to disk. */
    size_t size;
    size_t last_size; /* The size at the last spool_take, or 0 if the spool was slow or on disk. */
    struct slab memory;
    size_t capacity;
    size_t start; /* The bytes before this have been read. */
    struct lease lease;
    struct spill *spill;
};

#define LOCK_SPOOL(spool) g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(spool)->lock)

struct spool *spool_new(struct budget *budget) {
    struct spool *spool = g_new0(struct spool, 1);
    spool->budget = budget;
    spool->link.data = spool;
    return spool;
}

/* The budget lists the spools that are worth moving to the disk, the oldest first. */
static void set_listed(struct spool *spool, bool is_listed) {
    if (spool->is_listed == is_listed)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spool->budget->lock);
    spool->is_listed = is_listed;
    spool->listed_at_ms = clock_monotonic_ms();
    if (is_listed)
        g_queue_push_tail_link(&spool->budget->spools, &spool->link);
    else
        g_queue_unlink(&spool->budget->spools, &spool->link);
}

static bool is_slow(const struct spool *spool) {
    return spool->is_listed && clock_monotonic_ms() - spool->listed_at_ms >= SPOOL_SLOW_MS;
}

static void drop_memory(struct spool *spool) {
    set_listed(spool, false);
    slab_release(&spool->memory);
    lease_release(&spool->lease);
    spool->capacity = 0;
    spool->start = 0;
}

void spool_free(struct spool *spool) {
    if (!spool)
        return;
    g_mutex_lock(&spool->lock);
    drop_memory(spool);
    spill_file_close(spool->spill);
    g_mutex_unlock(&spool->lock);
    g_free(spool);
}

static struct slice bytes_in_memory(const struct spool *spool) {
    return spool->size ? slice_at(spool->memory.bytes + spool->start, spool->size) : NO_SLICE;
}

static bool require_disk_space(const struct spool *spool, struct error *err) {
    if (!spool->budget->reserve)
        return error_code(err, ERR_SLOW_DOWN);
    return disk_reserve_require(spool->budget->reserve, err);
}

/* A failure leaves the bytes where they are. */
static bool move_to_disk(struct spool *spool, struct error *err) {
    g_autoptr(spill_file_t) spill = NULL;
    if (!require_disk_space(spool, err) ||
        !spill_file_open(spool->budget->reserve->folder, &spill, err) ||
        !spill_file_write(spill, bytes_in_memory(spool), err))
        return false;
    spool->spill = g_steal_pointer(&spill);
    drop_memory(spool);
    return true;
}

/* Slow spools may keep an eighth of the budget, which still leaves the other requests all the
 * memory that they can use. */
static bool is_memory_tight(struct budget *budget, size_t wanted) {
    return budget_used(budget) + wanted > budget->limit / 8;
}

/* Locks and returns the oldest slow spool other than `own`, or NULL if all are in use. */
static struct spool *lock_slowest(struct budget *budget, const struct spool *own) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    for (GList *link = budget->spools.head; link && is_slow(link->data); link = link->next) {
        struct spool *spool = link->data;
        if (spool != own && g_mutex_trylock(&spool->lock))
            return spool;
    }
    return NULL;
}

static void evict_slow_spools(const struct spool *own, size_t wanted) {
    bool was_moved = true;
    for (size_t freed = 0;
         was_moved && freed < EVICTED_PER_BYTE * wanted && is_memory_tight(own->budget, wanted);) {
        struct spool *slowest = lock_slowest(own->budget, own);
        if (!slowest)
            return;
        struct error ignored;
        freed += slowest->capacity;
        was_moved = move_to_disk(slowest, &ignored);
        g_mutex_unlock(&slowest->lock);
    }
}

/* A capacity of half of `size_max` or more is raised to all of it, so that few bytes are copied. */
static size_t choose_capacity(const struct spool *spool, size_t needed, size_t size_max) {
    size_t capacity = GROWTH * MAX(needed, spool->last_size);
    return 2 * capacity >= size_max ? MAX(size_max, needed) : capacity;
}

/* Returns false if there is no memory to spare. */
static bool grow(struct spool *spool, size_t needed, size_t size_max) {
    size_t capacity = choose_capacity(spool, needed, size_max);
    if (capacity > SPOOL_FREE_BYTES)
        evict_slow_spools(spool, capacity);
    struct lease lease = {0};
    if (!budget_lease_idle(spool->budget, capacity, &lease)) {
        if (needed > SPOOL_FREE_BYTES)
            return false;
        capacity = MIN(capacity, SPOOL_FREE_BYTES);
    }
    struct slab memory = slab_take(capacity);
    if (spool->size)
        memcpy(memory.bytes, spool->memory.bytes, spool->size);
    slab_release(&spool->memory);
    lease_release(&spool->lease);
    spool->memory = memory;
    spool->capacity = capacity;
    spool->lease = lease;
    set_listed(spool, capacity > SPOOL_FREE_BYTES);
    return true;
}

static bool make_room(struct spool *spool, size_t needed, size_t size_max, struct error *err) {
    if (spool->spill)
        return require_disk_space(spool, err);
    if (needed <= spool->capacity)
        return true;
    if (is_slow(spool) && is_memory_tight(spool->budget, needed))
        return move_to_disk(spool, err) || grow(spool, needed, size_max);
    return grow(spool, needed, size_max) || move_to_disk(spool, err);
}

bool spool_append(struct spool *spool, struct slice bytes, size_t size_max, struct error *err) {
    LOCK_SPOOL(spool);
    if (bytes.len == 0)
        return true;
    if (!make_room(spool, spool->size + bytes.len, size_max, err) ||
        (spool->spill && !spill_file_write(spool->spill, bytes, err)))
        return error_wrap(err, "spool");
    if (!spool->spill)
        memcpy(spool->memory.bytes + spool->size, bytes.ptr, bytes.len);
    spool->size += bytes.len;
    return true;
}

size_t spool_size(struct spool *spool) {
    return spool->size;
}

bool spool_is_on_disk(struct spool *spool) {
    LOCK_SPOOL(spool);
    return spool->spill != NULL;
}

static bool load(struct spool *spool, struct error *err) {
    g_autoptr(spill_file_t) spill = g_steal_pointer(&spool->spill);
    spool->memory = slab_take(spool->size);
    return spill_file_read(spill, spool->memory.bytes, spool->size, err) ||
           error_wrap(err, "spool");
}

bool spool_take(struct spool *spool, size_t memory, struct slab *out, struct lease *lease,
                struct error *err) {
    LOCK_SPOOL(spool);
    spool->last_size = spool->spill || is_slow(spool) ? 0 : spool->size;
    set_listed(spool, false);
    if (!budget_lease_more(spool->budget, memory, &spool->lease, err) ||
        (spool->spill && !load(spool, err)))
        return false;
    /* An empty spool also hands over a buffer, so that the caller's pointer is never NULL. */
    *out = spool->memory.bytes ? spool->memory : slab_take(1);
    *lease = spool->lease;
    spool->memory = (struct slab){0};
    spool->lease = (struct lease){0};
    spool->capacity = 0;
    spool->size = 0;
    return true;
}

bool spool_take_string(struct spool *spool, size_t memory, GString **out, struct lease *lease,
                       struct error *err) {
    size_t size = spool->size;
    struct slab bytes;
    if (!spool_take(spool, memory, &bytes, lease, err))
        return false;
    *out = g_string_new_len(bytes.bytes, (gssize)size);
    slab_release(&bytes);
    return true;
}

bool spool_read(struct spool *spool, char *out, size_t room, size_t *len, struct error *err) {
    LOCK_SPOOL(spool);
    *len = MIN(room, spool->size);
    if (*len == 0)
        return true;
    if (!spool->spill) {
        memcpy(out, bytes_in_memory(spool).ptr, *len);
        spool->start += *len;
    } else if (!spill_file_read(spool->spill, out, *len, err)) {
        return error_wrap(err, "spool");
    }
    spool->size -= *len;
    return true;
}
