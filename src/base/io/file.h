/* file.h: files and folders that survive power loss.
 * Invariants: A failed sync ends the process. The kernel may have dropped the dirty pages, so
 *             a second try could succeed without the data. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

void file_close_at(int *fd);
#define AUTO_FD AUTO(file_close_at) int

void file_sync(int fd, const char *what);
void folder_sync(const char *path);

/* A call that waits for the disk, as file_sync does. */
struct disk_wait {
    GList link;
    uint64_t began_ms;
};

void disk_wait_begin(struct disk_wait *wait);
void disk_wait_end(struct disk_wait *wait);
/* True while such a wait has lasted for over two seconds. */
bool disk_is_stalled(void);

/* With its parents, for the owner only. */
MUST_USE bool folder_create(const char *path, struct error *err);
/* `mode` is LOCK_SH or LOCK_EX. It does not wait. The caller closes *fd, after a failure too. */
MUST_USE bool folder_lock(const char *path, int mode, int *fd, struct error *err);
/* The numbers of the files named by that many hex digits, a dot and the suffix: as uint64_t, in
 * ascending order. */
MUST_USE bool folder_list_numbered(const char *path, size_t digit_count, const char *suffix,
                                   GArray **out, struct error *err);
/* Atomic and durable, and readable by the owner only. */
MUST_USE bool file_replace(const char *path, struct slice content, struct error *err);
/* Both are durable. The rename stays within a folder; removing what is not there succeeds. */
MUST_USE bool file_rename(const char *from, const char *to, struct error *err);
MUST_USE bool file_remove(const char *path, struct error *err);
/* It does not sync. */
MUST_USE bool file_write_at(int fd, struct slice bytes, uint64_t offset, struct error *err);
/* For a few bytes that never get fewer. They lie in one sector, which a disk writes whole, so this
 * is atomic and durable too, and needs no free space once the file exists. */
MUST_USE bool file_overwrite(const char *path, struct slice content, struct error *err);
MUST_USE bool file_load(const char *path, struct arena *arena, struct slice *out,
                        struct error *err);
/* Stops short of len only at the end of the file. */
MUST_USE bool file_read_at(int fd, void *out, size_t len, uint64_t offset, size_t *got,
                           struct error *err);

struct disk_space {
    uint64_t free_bytes;
    uint64_t total_bytes;
};

MUST_USE bool disk_measure(const char *path, struct disk_space *out, struct error *err);
/* Fails with ERR_DISK_FULL unless that much is free. */
MUST_USE bool disk_require(const char *path, uint64_t free_bytes, struct error *err);
/* Takes a GError from a GLib call, frees it and is false. */
#define error_from_glib(err, failure) error_raised(error_fill_glib(err, failure))
struct error *error_fill_glib(struct error *err, GError *failure);
