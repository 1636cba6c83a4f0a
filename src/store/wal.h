/* wal.h tracks LevelDB's current write-ahead log, to sync it when LevelDB would not.
 *
 * LevelDB closes a full log without syncing it, so a power cut could keep a later batch and lose an
 * earlier one. The store therefore writes an empty batch before each real one. If the empty batch
 * did not grow the file, LevelDB has switched to a new log, and the old log is synced before the
 * new one gets any data.
 *
 * Threads: Only one thread at a time may use a handle. Another thread can sync through a second
 * handle from wal_retain. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "src/base/error.h"

struct wal {
    const char *folder;
    int fd;
    off_t size;
    uint64_t opened; /* How many logs this handle has followed. */
    GMutex own_lock;
    GMutex *sync_lock; /* The original handle's own_lock, shared with its wal_retain copies. */
};

/* Lists the paths of the logs in the folder, oldest first. */
MUST_USE bool wal_list(const char *folder, GPtrArray **paths, struct error *err);

void wal_open(struct wal *wal, const char *folder);
/* Call after each real batch. */
void wal_note_size(struct wal *wal);
/* Call after each empty batch. If LevelDB has switched logs, this syncs the old log and opens the
 * new one. */
void wal_follow(struct wal *wal);
/* Returns a second handle on the current log. Close it separately, and before the original. */
struct wal wal_retain(const struct wal *wal);
void wal_sync(struct wal *wal);
void wal_close(struct wal *wal);
