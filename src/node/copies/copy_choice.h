/* copy_choice.h decides which drives get a copy of the metadata, and when a copy's state is written
 * anew.
 *
 * Threads: These functions keep no state and do no I/O, so any thread may call them. */
#pragma once

#include "src/drive/drive_set.h"

/* A drive that is in service. */
struct copy_candidate {
    size_t slot;
    uint64_t device;
    uint64_t free_bytes;
    bool is_current;
    bool is_resumable; /* Its copy needs only the last frames of the log. */
};

/* Returns up to `wanted` drives. A current copy is moved only to a file system that has none. */
drive_mask copy_choice_pick(const struct copy_candidate *candidates, size_t count, size_t wanted,
                            uint64_t data_device);

struct copy_age {
    uint64_t file_bytes; /* Of the state. */
    uint64_t plain_bytes;
    uint64_t log_bytes; /* Since the state. */
    uint64_t log_entries;
};
bool copy_choice_is_renewal_due(struct copy_age age);
