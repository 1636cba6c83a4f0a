/* secret_file.h reads a file that holds one secret, as Docker, Kubernetes and systemd provide them.
 *
 * Invariants: No error repeats any of the file's content.
 *
 * Threads: It keeps no state, so any thread may call it. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

/* Drops white space at both ends, as a variable's value does. An empty file is refused, since a
 * node would otherwise make up root keys, or run without its master key. */
MUST_USE bool secret_file_read(const char *path, struct arena *arena, const char **out,
                               struct error *err);
