/* mirror_scan.h lists the packs on a drive, and brings the mirror table into line with them. It
 * reads no record: replay.h does that for the files that are new, or longer than the index knows.
 *
 * Invariants: A file is taken for missing only if its drive was there before and after the listing.
 *
 * Threads: Neither the cleaner nor another scan may run meanwhile. */
#pragma once

#include "src/pack/mirror_table.h"

struct found_pack {
    uint32_t pack;
    uint64_t size;
};

/* Appends a struct found_pack to `found` for each file. Packs from `end_pack` on are left out,
 * since the appender may be writing them. */
MUST_USE bool mirror_scan_drive(struct mirror_table *table, struct drive *drive, uint32_t end_pack,
                                GArray *found, struct error *err);
