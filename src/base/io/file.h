/* file.h creates, replaces and removes files and folders in ways that survive power loss. It also
 * measures free space, and notices when the disk stalls.
 *
 * Invariants: A failed sync ends the process. The kernel may have dropped the dirty pages, so a
 * second try could succeed without the data. Only on an expendable disk is it an error instead, and
 * the caller must then never rely on what it wrote to that file.
 *
 * Threads: Any thread may call these functions. Most of them block on the disk. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

void file_close_at(int *fd);
#define AUTO_FD AUTO(file_close_at) int

void file_sync(int fd, const char *what);
void folder_sync(const char *path);

/* Says whether this thread now works on a disk that the node can do without. Waits for such a disk
 * do not count as a stall either. */
void file_set_disk_expendable(bool is_expendable);
/* Work that takes many steps, such as listing a folder, notes each one. The time then goes to the
 * place that this thread has set, if any, so that a watcher does not take the work for a hang. */
void file_watch_progress(_Atomic gint64 *last_step_us);
void file_note_progress(void);
/* These fail on an expendable disk, and otherwise are file_sync and folder_sync. So do all the
 * functions below that sync and can return an error. */
MUST_USE bool file_try_sync(int fd, const char *what, struct error *err);
MUST_USE bool folder_try_sync(const char *path, struct error *err);

/* Put disk_wait_begin and disk_wait_end around a call that waits for the disk, as file_sync does,
 * so that disk_is_stalled sees it. */
struct disk_wait {
    GList link;
    uint64_t began_ms;
};

void disk_wait_begin(struct disk_wait *wait);
void disk_wait_end(struct disk_wait *wait);
/* True while such a wait has lasted for over two seconds. */
bool disk_is_stalled(void);

/* Creates the folder and any missing parents, accessible to the owner only. */
MUST_USE bool folder_create(const char *path, struct error *err);
/* Takes a flock on the folder without waiting. `mode` is LOCK_SH or LOCK_EX. The caller closes *fd,
 * after a failure too. */
MUST_USE bool folder_lock(const char *path, int mode, int *fd, struct error *err);
/* Finds the files whose names are `digit_count` hex digits, a dot and `suffix`. *out gets their
 * numbers as uint64_t, in ascending order. */
MUST_USE bool folder_list_numbered(const char *path, size_t digit_count, const char *suffix,
                                   GArray **out, struct error *err);
/* Replaces the file atomically and durably. The new file is readable by the owner only. */
MUST_USE bool file_replace(const char *path, struct slice content, struct error *err);
/* Both are durable. A rename must stay within one folder. Removing a missing file succeeds. */
MUST_USE bool file_rename(const char *from, const char *to, struct error *err);
MUST_USE bool file_remove(const char *path, struct error *err);
/* Does not sync. */
MUST_USE bool file_write_at(int fd, struct slice bytes, uint64_t offset, struct error *err);
/* Does not sync. A later write into these zeros needs no commit of the file system's journal. */
MUST_USE bool file_write_zeros(int fd, uint64_t begin, uint64_t end, struct error *err);
/* Overwrites a small file in place. The content must be only a few bytes, and never shorter than
 * before. It then lies in one sector, which a disk writes whole, so this is as atomic and durable
 * as file_replace, and needs no free space once the file exists. */
MUST_USE bool file_overwrite(const char *path, struct slice content, struct error *err);
MUST_USE bool file_load(const char *path, struct arena *arena, struct slice *out,
                        struct error *err);
/* Stops short of len only at the end of the file. */
MUST_USE bool file_read_at(int fd, void *out, size_t len, uint64_t offset, size_t *got,
                           struct error *err);
/* Gives zeros for what is cut off or cannot be read, so that a bad sector costs only itself. */
void file_salvage_at(int fd, char *out, size_t len, uint64_t offset);

struct disk_space {
    uint64_t free_bytes;
    uint64_t total_bytes;
};

MUST_USE bool disk_measure(const char *path, struct disk_space *out, struct error *err);
/* Fails with ERR_DISK_FULL unless that much is free. */
MUST_USE bool disk_require(const char *path, uint64_t free_bytes, struct error *err);
/* Fills `err` from a GError, and frees the GError. Always returns false, so that a caller can
 * return it. */
#define error_from_glib(err, failure) error_raised(error_fill_glib(err, failure))
struct error *error_fill_glib(struct error *err, GError *failure);
