/* The linker prefers these definitions to those of libc and LevelDB, also inside libraries. */
#include "tests/unit/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <leveldb/c.h>
#include <unistd.h>

#include "tests/unit/power.h"
#include "tests/unit/unit.h"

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

void leveldb_release_snapshot(leveldb_t *db, const leveldb_snapshot_t *snapshot) {
    ORIGINAL(leveldb_release_snapshot)(db, snapshot);
    reach(AFTER_SNAPSHOT);
}

char *leveldb_get(leveldb_t *db, const leveldb_readoptions_t *options, const char *key,
                  size_t keylen, size_t *vallen, char **errptr) {
    char *value = ORIGINAL(leveldb_get)(db, options, key, keylen, vallen, errptr);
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
