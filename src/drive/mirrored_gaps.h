/* mirrored_gaps.h measures a file that lies on several drives, and clears gaps in it or removes it,
 * on all of them at once.
 *
 * Invariants: Only a failure of the built-in drive makes a call fail. Any other drive is dropped
 * from `drives`, and the rest go on.
 *
 * Threads: One thread at a time may use a struct mirrored_gaps. */
#pragma once

#include "src/drive/mirrored_file.h"

enum {
    /* One call clears this many gaps at most, so that a slow disk is not taken for a hung one. */
    GAPS_PER_CALL = 64
};

struct file_gap {
    uint64_t begin;
    uint64_t end; /* It may lie beyond the end of the file. */
};

struct file_usage {
    uint64_t size;
    uint64_t held_bytes; /* What the file system has given it. */
    bool is_on_btrfs;
    uint64_t first_hole; /* Only on btrfs. The end of the file counts as a hole. */
};

enum gap_clearing {
    GAPS_PUNCH, /* Frees the whole blocks in a gap, if the file system has holes. */
    GAPS_ZERO,  /* Overwrites all that is not a hole. */
};

/* The caller sets the first four fields, and zeroes the rest. */
struct mirrored_gaps {
    const struct drive_set *set;
    const char *name; /* Of a file in packs/. */
    drive_mask drives;
    enum gap_clearing clearing;

    drive_mask absent; /* These are in order but lack the file, and have left `drives`. */
    struct file_usage usage[DRIVE_SLOTS]; /* As it was after the last call. */
    size_t count;
    struct file_gap waiting[GAPS_PER_CALL];
};

MUST_USE bool mirrored_gaps_measure(struct mirrored_gaps *gaps, struct error *err);
/* The gap may wait for mirrored_gaps_finish, which also syncs the files if they were zeroed. */
MUST_USE bool mirrored_gaps_clear(struct mirrored_gaps *gaps, struct file_gap gap,
                                  struct error *err);
MUST_USE bool mirrored_gaps_finish(struct mirrored_gaps *gaps, struct error *err);
/* It is durable, except on the built-in drive. */
MUST_USE bool mirrored_gaps_remove_file(struct mirrored_gaps *gaps, struct error *err);
