/* quarantine.h: keeps the files of a damaged store in a folder "damaged-DATE" inside its own, until
 * a rebuild is complete. The store's folder stays, since it may be a link or a mount point.
 * Threads: One, and the store is closed. */
#pragma once

#include "src/base/error.h"

/* Durably. Folders stay, and so do the ballast and the file named `kept`, which may be NULL. */
MUST_USE bool quarantine_move(const char *path, const char *kept, struct error *err);
/* Deletes all that was set aside there. The store may be open. */
MUST_USE bool quarantine_delete(const char *path, struct error *err);
