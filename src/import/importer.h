/* importer.h keeps the running imports in line with their rows. While this node leads, it starts a
 * thread for each active import, publishes its progress, and ends it when it is stopped, replaced
 * or orphaned.
 *
 * Invariants: Nothing is imported while the store is paused after a restore.
 *
 * Threads: Any thread may wake the importer. The main thread calls the rest. */
#pragma once

#include "src/object/objects.h"

struct importer;

struct importer *importer_new(const struct objects *objects);
void importer_start(struct importer *importer);
/* Has it look at the rows now, and not only within a second. */
void importer_wake(struct importer *importer);
/* Tells all imports to stop, and does not wait. Another leader, or the next start, resumes them. */
void importer_interrupt(struct importer *importer);
/* Accepts NULL. */
void importer_free(struct importer *importer);
