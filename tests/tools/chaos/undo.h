/* undo.h: the undo log, from which tests/torture/nodes/power.py takes back what was not synced.
 * Invariants: A change to a file is logged before it is made, with the bytes that it replaces.
 *             A folder is listed after each change to it. Every file that was ever listed has a
 *             hard link in CHAOS_FOLDER/kept, so it can come back and its inode is not reused.
 * Threads:    Any. The lock is held from the log's record to the end of the change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Whether it is the node's data folder, CHAOS_FOLDER/data, or a drive's disk, or lies below one.
 * A drive's path must be resolved. */
bool undo_covers_path(const char *path);
bool undo_covers_fd(int fd);

void undo_lock(void);
/* Leaves errno as it is. */
void undo_unlock(void);

/* The rest need the lock. */
void undo_note_write(int fd, off_t offset, off_t length);
void undo_note_punch(int fd, off_t offset, off_t length);
void undo_note_resize(int fd, off_t size);
void undo_note_parent(const char *path);
/* In place of rmdir. The folder moves to kept, for the same reasons as a file. */
int undo_remove_folder(const char *path);

/* A sync covers what was done before it began, and only once it has ended. */
uint64_t undo_begin_sync(int fd);
void undo_end_sync(int fd, uint64_t begun_at);
