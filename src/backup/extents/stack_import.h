/* stack_import.h copies chunks from extent files that no row names into those of an offline repack.
 * A restore takes what its backup needs from the archive in this way, and a backup saves what it
 * can from a damaged file. A chunk is wanted if its count is above 0 and names no stack yet.
 *
 * Invariants: A chunk is copied only once it has been decoded and matches its SHA-256. One that is
 * damaged is left out, and does not stop the rest. The source is only read.
 *
 * Threads: An import belongs to one thread. */
#pragma once

#include "src/backup/extents/offline_repack.h"

struct stack_import {
    struct offline_repack *target;
    const char *source; /* The folder of the files. */
    /* A chunk in these packs stands in for a damaged layer, so that those below can be decoded. */
    struct chunk_store *spares;
    /* Puts the chunks into the target's packs instead, and only those that it lacks. */
    bool unpacks;
    const char *task; /* For the progress bar. */
};

/* `labels` lists the files, in the order of extent_list_labels. */
MUST_USE bool stack_import_run(const struct stack_import *import, const GArray *labels,
                               struct error *err);
