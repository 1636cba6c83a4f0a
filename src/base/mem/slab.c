#include "src/base/mem/slab.h"

#include <sys/mman.h>

#include "src/base/log.h"

enum {
    SIZE_STEP = 64 * KIB,
    IDLE_BYTES_MAX = 32 * MIB,
    /* While less than LIGHT_USE_BYTES is in use, a buffer this large gets a whole huge page. */
    HUGE_BYTES_MIN = SLAB_BYTES / 4,
    LIGHT_USE_BYTES = 32 * MIB,
};

static GMutex lock;
static GQueue idle; /* Of struct slab, the last used first. */
static size_t idle_bytes;
static size_t used_bytes;

static char *map(size_t size) {
    char *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        log_fatal("out of memory");
    return mapped;
}

/* mmap aligns only to small pages, so the ends of a larger mapping are cut off. */
static char *map_huge_page(void) {
    char *mapped = map(2 * (size_t)SLAB_BYTES);
    size_t before = -(uintptr_t)mapped % SLAB_BYTES;
    if (before)
        munmap(mapped, before);
    munmap(mapped + before + SLAB_BYTES, SLAB_BYTES - before);
    madvise(mapped + before, SLAB_BYTES, MADV_HUGEPAGE);
    return mapped + before;
}

/* Chooses the size to map, counts it as used, and returns an idle slab of that size. If there is
 * none, the result's `bytes` is NULL. */
static struct slab reserve(size_t size) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    struct slab slab = {NULL, (size + SIZE_STEP - 1) / SIZE_STEP * SIZE_STEP};
    if (size >= HUGE_BYTES_MIN && used_bytes < LIGHT_USE_BYTES)
        slab.mapped_bytes = MAX(slab.mapped_bytes, SLAB_BYTES);
    used_bytes += slab.mapped_bytes;
    for (GList *link = idle.head; link; link = link->next) {
        if (((struct slab *)link->data)->mapped_bytes == slab.mapped_bytes) {
            g_autofree struct slab *found = link->data;
            g_queue_delete_link(&idle, link);
            idle_bytes -= found->mapped_bytes;
            return *found;
        }
    }
    return slab;
}

static void give_back(const struct slab *slab) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_queue_push_head(&idle, g_memdup2(slab, sizeof *slab));
    used_bytes -= slab->mapped_bytes;
    idle_bytes += slab->mapped_bytes;
    while (idle_bytes > IDLE_BYTES_MAX) {
        g_autofree struct slab *oldest = g_queue_pop_tail(&idle);
        munmap(oldest->bytes, oldest->mapped_bytes);
        idle_bytes -= oldest->mapped_bytes;
    }
}

struct slab slab_take(size_t size) {
    if (size < SLAB_ALIGNED_MIN)
        return (struct slab){g_malloc(size), 0};
    struct slab slab = reserve(size);
    if (!slab.bytes)
        slab.bytes = slab.mapped_bytes == SLAB_BYTES ? map_huge_page() : map(slab.mapped_bytes);
    return slab;
}

void slab_release(struct slab *slab) {
    if (slab->mapped_bytes)
        give_back(slab);
    else
        g_free(slab->bytes);
    *slab = (struct slab){0};
}
