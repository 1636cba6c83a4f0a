/* readonly_mirror.h makes a temporary mirror of a folder of stores, in which they can be opened
 * without any change to the real folder. That folder may thus be read-only, full or failing. The
 * large files, which never change, are linked, and the rest are copied. The commands fsck, export
 * and restore use it.
 *
 * Invariants: A process has at most one mirror. It is deleted when the process exits, even by a
 * signal or a fatal error.
 *
 * Threads: Call readonly_mirror_enter before any other thread starts, since it blocks signals. */
#pragma once

#include "src/base/error.h"

/* The path of the mirror is relative, so that messages name files as they are in the real
 * folder. */
#define MIRROR_PATH "."

/* Creates the mirror, and makes it the working directory. If `folder` is NULL, it is empty. */
MUST_USE bool readonly_mirror_enter(const char *folder, struct error *err);
/* Fails if a file was left out of the mirror because it could not be read. */
MUST_USE bool readonly_mirror_require_whole(struct error *err);
