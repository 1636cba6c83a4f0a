/* folder_drives.h matches a data folder to the node's drives before either is opened. It fills an
 * empty folder from them, refuses one that is older than they are, and heals a damaged one.
 *
 * Invariants: No new store is founded over drives that belong to one. A folder that lacks writes
 * which the drives have seen is never served, since collection would take their chunks for orphans.
 *
 * Threads: One thread calls these functions, while the node's stores and drives are closed. */
#pragma once

#include "src/drive/drive_set.h"
#include "src/node/folder/data_folder.h"

/* Opens the folder as data_folder_open does for USE_SERVE, and checks its location. If it is empty
 * and the drives are a store's, it is rebuilt from them, or else made ready to rejoin with them. */
MUST_USE bool folder_drives_open(const char *path, const struct drive_paths *given, bool joins,
                                 struct data_folder *out, struct error *err);
/* Fails if the folder is an old copy. With `may_write`, its log gets the one frame that a crash may
 * have left on the drives alone. */
MUST_USE bool folder_drives_require_current(const struct data_folder *folder,
                                            const struct drive_paths *given, bool may_write,
                                            struct error *err);
/* Replaces the metadata and the log with a current copy, and keeps the old files in quarantine. If
 * there is none, it changes nothing, and leaves *is_healed false. */
MUST_USE bool folder_drives_heal(struct data_folder *folder, const struct drive_paths *given,
                                 bool *is_healed, struct error *err);
