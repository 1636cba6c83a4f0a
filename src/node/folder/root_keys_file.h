/* root_keys_file.h writes the file in which a node keeps the root keys that it has generated.
 *
 * Invariants: Only the file's owner can read it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/http/sign/sigv4.h"

/* The caller frees the path. */
char *root_keys_file_path(const char *folder);
MUST_USE bool root_keys_file_save(const char *folder, const struct credentials *keys,
                                  struct error *err);
