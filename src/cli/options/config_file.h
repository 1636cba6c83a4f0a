/* config_file.h reads a file of "key = value" lines. It accepts the encodings and line endings that
 * common editors write.
 *
 * Threads: The function keeps no state, so any thread may call it. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

struct config_line {
    const char *key;
    const char *value; /* Without blanks or quotes around it. */
};

/* Appends a struct config_line for each setting, repeated ones too. */
MUST_USE bool config_file_read(const char *path, struct arena *arena, GArray *out,
                               struct error *err);
