/* mirrored_window.h reads the same stretch of a file from several drives at once, as uncached.h
 * does from one: what it reads is durable.
 *
 * Invariants: Only a failure of the built-in drive makes a read fail. Any other drive is dropped
 * from `drives`, and the rest go on.
 *
 * Threads: One thread at a time may use a window, and nobody may be writing to the file. */
#pragma once

#include "src/drive/mirrored_file.h"

/* The caller sets the first four fields, and zeroes the rest. */
struct mirrored_window {
    const struct drive_set *set;
    const char *name; /* Of a file in packs/. */
    drive_mask drives;
    size_t size;

    struct slice bytes[DRIVE_SLOTS]; /* They are short only where a file ends. */
    size_t longest;
    drive_mask unreadable; /* These have given an I/O error. The caller may put them back. */
    struct window_job *jobs[DRIVE_SLOTS];
};

MUST_USE bool mirrored_window_read(struct mirrored_window *window, uint64_t offset,
                                   struct error *err);
void mirrored_window_release(struct mirrored_window *window);
