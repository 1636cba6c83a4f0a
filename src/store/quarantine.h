/* quarantine.h moves the files of a damaged store into a subfolder, "damaged-DATE", where they stay
 * until a rebuild is complete. The store's folder itself is not moved, because it may be a link or
 * a mount point.
 *
 * Threads: Only one thread at a time may work on a store's folder. */
#pragma once

#include "src/base/error.h"

/* Moves the files durably. The store must be closed. Subfolders stay where they are, and so do the
 * ballast and the file named `kept`, which may be NULL. */
MUST_USE bool quarantine_move(const char *path, const char *kept, struct error *err);
/* Deletes all quarantined files in the store's folder. The store may be open. */
MUST_USE bool quarantine_delete(const char *path, struct error *err);
/* Fails, and names the subfolder, if the store's folder has quarantined files. */
MUST_USE bool quarantine_require_none(const char *path, struct error *err);
