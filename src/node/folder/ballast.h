/* ballast.h: a file that only holds space, so that a node can start on a disk that something has
 * filled to the last block, and then be told what to delete.
 * Invariants: It exists only while the disk is nearly full, and goes when that is quite full. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

#define BALLAST_BYTES (64 * (uint64_t)MIB)

/* Pure. `free_bytes` does not count the ballast's own. */
bool ballast_is_wanted(bool exists, uint64_t free_bytes, uint64_t reserve_bytes);
MUST_USE bool ballast_adjust(const char *folder, uint64_t reserve_bytes, bool may_create,
                             struct error *err);
