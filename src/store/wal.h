/* wal.h: follows LevelDB's write-ahead log, to sync it when LevelDB would not.
 * LevelDB closes a full log without syncing it, so a power cut could keep a later batch and lose
 * an earlier one. The store writes an empty batch before each real one. If that did not grow
 * the file, LevelDB has moved on, and the old log is synced before the new one gets any data.
 * Threads: One at a time. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "src/base/error.h"

struct wal {
    const char *folder;
    int fd;
    off_t size;
    GMutex own_lock;
    GMutex *sync_lock; /* The original's own, which its second handles share. */
};

/* The logs in the folder, oldest first. */
MUST_USE bool wal_list(const char *folder, GPtrArray **paths, struct error *err);

void wal_open(struct wal *wal, const char *folder);
/* Call after each real batch. */
void wal_note_size(struct wal *wal);
/* Call after each empty batch. */
void wal_follow(struct wal *wal);
/* A second handle on the current log, to be closed on its own, and before the original. */
struct wal wal_retain(const struct wal *wal);
void wal_sync(struct wal *wal);
void wal_close(struct wal *wal);
