/* The linker prefers these definitions to those of libc, also inside libraries. */
#include "tests/unit/support/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <leveldb/c.h>
#include <unistd.h>

#include "src/store/store.h"
#include "tests/unit/support/power.h"
#include "tests/unit/support/unit.h"

#define ORIGINAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

static _Thread_local struct {
    unsigned skip;
    void (*rival)(void);
} planned[MOMENTS];

static _Thread_local bool next_sync_fails;

void interrupt_at(enum moment moment, unsigned skip, void (*rival)(void)) {
    planned[moment].skip = skip;
    planned[moment].rival = rival;
}

void assert_interrupted(void) {
    for (enum moment moment = 0; moment < MOMENTS; moment++)
        ck_assert_msg(!planned[moment].rival, "a rival never ran");
}

void fail_next_sync(void) {
    next_sync_fails = true;
}

static void reach(enum moment moment) {
    void (*rival)(void) = planned[moment].rival;
    if (!rival || planned[moment].skip-- > 0)
        return;
    planned[moment].rival = NULL;
    struct error interrupted = problem;
    rival();
    problem = interrupted;
}

/* These two are linked statically, and so are replaced by the linker's --wrap. */
typeof(snapshot_release) real_snapshot_release __asm__("__real_snapshot_release");
typeof(snapshot_release) wrap_snapshot_release __asm__("__wrap_snapshot_release");
typeof(leveldb_get) real_leveldb_get __asm__("__real_leveldb_get");
typeof(leveldb_get) wrap_leveldb_get __asm__("__wrap_leveldb_get");

void wrap_snapshot_release(struct snapshot *snapshot) {
    real_snapshot_release(snapshot);
    reach(AFTER_SNAPSHOT);
}

char *wrap_leveldb_get(leveldb_t *db, const leveldb_readoptions_t *options, const char *key,
                       size_t keylen, size_t *vallen, char **errptr) {
    char *value = real_leveldb_get(db, options, key, keylen, vallen, errptr);
    reach(AFTER_LOOKUP);
    return value;
}

static int sync_through(int (*original)(int), int fd) {
    reach(BEFORE_SYNC);
    if (next_sync_fails) {
        next_sync_fails = false;
        errno = EIO;
        return -1;
    }
    power_note_sync(fd);
    return original(fd);
}

int fsync(int fd) {
    return sync_through(ORIGINAL(fsync), fd);
}

int fdatasync(int fildes) {
    return sync_through(ORIGINAL(fdatasync), fildes);
}
