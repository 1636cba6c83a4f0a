/* root_keys_file.h: the file in which a node keeps the root keys that it has made. Only its owner
 * can read it. */
#pragma once

#include "src/http/sign/sigv4.h"

/* The caller frees the path. */
char *root_keys_file_path(const char *folder);
MUST_USE bool root_keys_file_save(const char *folder, const struct credentials *keys,
                                  struct error *err);
