/* open_files.h shares the descriptors of the files that were read last, so that a request need not
 * open a pack or a shard.
 *
 * Invariants: A descriptor is handed out again only if its file has not changed since it was
 * opened, so a file that is removed or replaced is not read. At most OPEN_FILES_MAX are kept, and
 * at most a sixteenth of the process's limit.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <stdbool.h>

enum {
    OPEN_FILES_MAX = 1024
};

struct open_file;

/* Opens the file for reading, or returns NULL with errno set. Without `may_wait` it fails rather
 * than wait for the disk. */
struct open_file *open_file_get(const char *folder, const char *name, bool may_wait);
int open_file_fd(const struct open_file *file);
/* Accepts NULL at *file, and leaves that there. */
void open_file_drop(struct open_file **file);

/* Forgets the files that were opened over a second ago. An open file would keep its space after it
 * is removed, and its disk from being unmounted. So none is kept until this is first called, and
 * it must then be called often. */
void open_files_forget_old(void);
