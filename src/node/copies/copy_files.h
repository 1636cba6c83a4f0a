/* copy_files.h reads and writes the files of a metadata copy, which lie in one folder of a drive.
 * Each function is a short call to the drive, so none waits long for one that hangs.
 *
 * Invariants: Every change is durable when it has succeeded. A copy is complete only while it has
 * its identity file, which is written last and removed first. A file that is absent is damage to
 * the copy, and no fault of the drive.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/base/slice.h"
#include "src/drive/drive.h"

/* Every name here is relative to the drive's folder. */
#define COPY_FOLDER "meta-copy"
#define COPY_IDENTITY COPY_FOLDER "/identity"
#define COPY_ROOT_KEYS COPY_FOLDER "/root-keys"
#define COPY_STATE COPY_FOLDER "/state"

/* Reads up to `len` bytes from the disk itself. *out is NULL if there is no such file. */
MUST_USE bool copy_file_read(struct drive *drive, const char *name, uint64_t offset, uint64_t len,
                             GBytes **out, struct error *err);
/* The same, but a file that is absent is an error. */
MUST_USE bool copy_file_require(struct drive *drive, const char *name, uint64_t offset,
                                uint64_t len, GBytes **out, struct error *err);
/* Lists the numbers of the copy's segments, as segment_list does. */
MUST_USE bool copy_file_list_segments(struct drive *drive, GArray **out, struct error *err);

/* Replaces the file atomically, unless it begins with these bytes already: it is then cut. */
MUST_USE bool copy_file_put(struct drive *drive, const char *name, struct slice content,
                            struct error *err);
MUST_USE bool copy_file_rename(struct drive *drive, const char *from, const char *to,
                               struct error *err);
MUST_USE bool copy_file_remove(struct drive *drive, const char *name, struct error *err);
/* Leaves an empty folder, or with `keeps_folder` off, none. */
MUST_USE bool copy_file_clear(struct drive *drive, bool keeps_folder, struct error *err);

enum copy_write {
    WRITE_PLAIN,     /* At offset 0 it begins a new file. */
    WRITE_FRAME,     /* The same for a frame of a segment. */
    WRITE_OVERWRITE, /* As file_overwrite. */
};
/* End the call with drive_call_end. It takes its own reference to the bytes. */
struct drive_call *copy_file_begin_write(struct drive *drive, enum copy_write kind,
                                         const char *name, uint64_t offset, GBytes *bytes);
