/* location.h: a note, kept outside the data folder, of which file system held its store. A disk
 * that is not mounted leaves an empty folder or an old one, and a mirror of that would be emptied.
 * Invariants: A check writes nothing. A folder that was deleted on the same file system passes,
 *             and so does a store that was moved whole. Removing the note waives the check.
 * Threads:    One at a time. */
#pragma once

#include "src/node/folder/data_folder.h"

/* Before a store is created at the path. A node that `joins` gets its data from the others, so it
 * may take a new disk in the place of the old one. */
MUST_USE bool location_check_new(const char *path, bool joins, struct error *err);
/* Before an open folder is served. */
MUST_USE bool location_check(const struct data_folder *folder, bool joins, struct error *err);
/* `log_index` must be in the witness already. */
MUST_USE bool location_write(const struct data_folder *folder, uint64_t log_index,
                             struct error *err);
