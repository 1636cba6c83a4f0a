/* readonly_mirror.h: a temporary stand-in for a folder of stores, in which they can be opened
 * without any change to the real one. That may then be read-only, full or failing. The large files,
 * which never change, are linked, and the others are copied. Invariants: There is one at most. It
 * goes at the exit, also by a signal or a fatal fault. Threads:    Call it before any other thread
 * starts. */
#pragma once

#include "src/base/error.h"

/* Messages then name files as the real folder has them. */
#define MIRROR_PATH "."

/* Makes it the working directory. */
MUST_USE bool readonly_mirror_enter(const char *folder, struct error *err);
/* Fails if it lacks a file that could not be read. */
MUST_USE bool readonly_mirror_require_whole(struct error *err);
