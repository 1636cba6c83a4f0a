/* adoption.h checks an extent file of an offline repack, and gives it the rows that repack would
 * have committed with it.
 *
 * Invariants: Only a file in which every chunk has just matched its SHA-256 gets rows. So no job
 * reads, rewrites or retires a damaged file. A chunk that has a stack already keeps it, and is dead
 * in this file.
 *
 * Threads: The struct belongs to one thread. */
#pragma once

#include "src/backup/extents/offline_repack.h"
#include "src/extent/extent_file.h"

struct adoption {
    bool is_whole;
    uint64_t damaged_chunks; /* Of those that an intact header lists. */
};

/* The chunks of a damaged file get counts, for stack_import.h. They are marked as examined, so that
 * no plan takes them. */
MUST_USE bool adoption_run(struct offline_repack *repack, const struct extent_label *label,
                           struct adoption *out, struct error *err);
