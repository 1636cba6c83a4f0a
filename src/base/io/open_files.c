#include "src/base/io/open_files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/thread/thread_pool.h"

struct open_file {
    char *path;
    int fd;
    struct statx_timestamp changed;
    uint64_t opened_ms;
};

static struct slot {
    GMutex lock;
    struct open_file *file;
} slots[OPEN_FILES_MAX];

static size_t usable_slots;
static atomic_bool is_tended;

static void count_slots(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    usable_slots = CLAMP(limit.rlim_cur / 16, 1, OPEN_FILES_MAX);
}

static void close_file(void *data) {
    struct open_file *file = data;
    close(file->fd);
    g_free(file->path);
}

static void unref(void *file) {
    g_atomic_rc_box_release_full(file, close_file);
}

void open_file_drop(struct open_file **file) {
    g_clear_pointer(file, unref);
}

int open_file_fd(const struct open_file *file) {
    return file->fd;
}

/* Returns false if the file has no name any more. This never waits for a network's disk. */
static bool read_change_time(int fd, struct statx_timestamp *out) {
    struct statx status = {0};
    statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_CTIME | STATX_NLINK, &status);
    *out = status.stx_ctime;
    return status.stx_nlink > 0;
}

static bool is_unchanged(const struct open_file *file) {
    struct statx_timestamp now;
    return read_change_time(file->fd, &now) && now.tv_sec == file->changed.tv_sec &&
           now.tv_nsec == file->changed.tv_nsec;
}

static struct open_file *open_anew(const char *path, bool may_wait) {
    struct open_how how = {O_RDONLY | O_CLOEXEC, .resolve = RESOLVE_CACHED};
    int fd = may_wait ? open(path, O_RDONLY | O_CLOEXEC)
                      : (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    if (fd < 0)
        return NULL;
    struct open_file *file = g_atomic_rc_box_new(struct open_file);
    *file = (struct open_file){g_strdup(path), fd, .opened_ms = clock_monotonic_ms()};
    read_change_time(fd, &file->changed);
    return file;
}

static struct open_file *find(struct slot *slot, const char *path) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slot->lock);
    return slot->file && g_str_equal(slot->file->path, path) ? g_atomic_rc_box_acquire(slot->file)
                                                             : NULL;
}

static void fill_if_empty(struct slot *slot, struct open_file *file) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slot->lock);
    if (!slot->file)
        slot->file = g_atomic_rc_box_acquire(file);
}

/* A slot is emptied only by open_files_forget_old, so no request closes another drive's file. */
struct open_file *open_file_get(const char *folder, const char *name, bool may_wait) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_slots);
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    struct slot *slot = &slots[g_str_hash(path) % usable_slots];
    struct open_file *file = find(slot, path);
    if (file && is_unchanged(file))
        return file;
    open_file_drop(&file);
    file = open_anew(path, may_wait);
    if (file && is_tended)
        fill_if_empty(slot, file);
    return file;
}

static void close_all(void *files) {
    g_ptr_array_unref(files);
}

/* Closing a removed file frees its blocks, which waits for a disk that may hang. So another thread
 * does that. */
void open_files_forget_old(void) {
    is_tended = true;
    uint64_t now_ms = clock_monotonic_ms();
    GPtrArray *old = g_ptr_array_new_with_free_func(unref);
    for (struct slot *slot = slots; slot < slots + OPEN_FILES_MAX; slot++) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slot->lock);
        if (slot->file && slot->file->opened_ms + SECOND_MS <= now_ms)
            g_ptr_array_add(old, g_steal_pointer(&slot->file));
    }
    if (old->len == 0 || !thread_pool_run(close_all, old))
        close_all(old);
}
