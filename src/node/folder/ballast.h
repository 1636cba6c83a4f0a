/* ballast.h manages the ballast, a file that only takes up space. By deleting it, a node can start
 * on a disk that something has filled to the last block, and can then be told what to delete.
 *
 * Invariants: The ballast exists only while the disk is nearly full, and is deleted once the disk
 * is completely full.
 *
 * Threads: One thread at a time may adjust the ballast of a folder. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

#define BALLAST_BYTES (64 * (uint64_t)MIB)

/* Does no I/O. The space that the ballast itself takes is not part of `free_bytes`. */
bool ballast_is_wanted(bool exists, uint64_t free_bytes, uint64_t reserve_bytes);
MUST_USE bool ballast_adjust(const char *folder, uint64_t reserve_bytes, bool may_create,
                             struct error *err);
