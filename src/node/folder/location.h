/* location.h keeps a note, outside the data folder, of which file system held the store, and checks
 * it at each start. A disk that is not mounted leaves an empty or an old folder at the path. If the
 * node served that folder, a client that mirrors the store would delete its own copies.
 *
 * Invariants: A check writes nothing. A folder that was deleted on the same file system passes, and
 * so does a store that was moved whole. Removing the note waives the check.
 *
 * Threads: One thread at a time may call these functions. */
#pragma once

#include "src/node/folder/data_folder.h"

/* Call this before a store is created at the path. A node that `joins` gets its data from its
 * peers, so it may have a new disk in the place of the old one. */
MUST_USE bool location_check_new(const char *path, bool joins, struct error *err);
/* Call this before an open folder is served. */
MUST_USE bool location_check(const struct data_folder *folder, bool joins, struct error *err);
/* `log_index` must be in the log watermark already. */
MUST_USE bool location_write(const struct data_folder *folder, uint64_t log_index,
                             struct error *err);
