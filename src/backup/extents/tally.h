/* tally.h keeps the file that says how many chunks an archive's extents held when the last backup
 * ended. Nothing else tells that an extent is missing, or is cut short between two stacks.
 *
 * Invariants: The file is only a hint, and never a reason to delete. It is absent while a backup
 * changes the extents, so that it cannot be out of date.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

struct tally {
    bool is_known; /* If the file is absent or damaged, both fields are 0. */
    uint64_t chunks;
};

/* Reads the file and removes it. */
MUST_USE bool tally_take(const char *extent_folder, struct tally *out, struct error *err);
MUST_USE bool tally_write(const char *extent_folder, uint64_t chunks, struct error *err);
