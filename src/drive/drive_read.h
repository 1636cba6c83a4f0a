/* drive_read.h reads ranges of a pack or a shard on a drive. What the page cache holds is read on
 * the caller's thread, and only the rest needs a call.
 *
 * Invariants: A file is called missing only while its drive is there. Nothing is written to the
 * caller's buffers once a read has ended, even if the drive hangs.
 *
 * Threads: Any thread may read, but one thread at a time uses a struct drive_read. */
#pragma once

#include "src/base/io/open_files.h"
#include "src/drive/drive.h"

enum {
    DRIVE_RANGES_MAX = 2
};

/* What is cut off or cannot be read comes as zeros, so that a bad sector costs only itself. */
struct drive_range {
    uint64_t offset;
    char *out;
    size_t len;
};

/* The caller sets the first fields, and zeroes the rest. */
struct drive_read {
    struct drive_range ranges[DRIVE_RANGES_MAX];
    size_t count;
    bool skips_cache; /* The bytes come from the disk, and do not stay in the page cache. */
    /* NULL, or where the caller keeps this file open between reads: NULL at first. It drops that.
     */
    struct open_file **kept_file;

    bool is_whole; /* After a success: no zeros stand in for anything. */
    struct drive_call *call;
    struct read_job *job;
};

/* `name` is that of a file in the drive's packs/. Every read that is begun must be ended. */
void drive_read_begin(struct drive_read *read, struct drive *drive, const char *name);
/* Fails with ERR_CORRUPT if the file is missing, and with ERR_UNAVAILABLE if the drive is. */
MUST_USE bool drive_read_end(struct drive_read *read, struct error *err);
