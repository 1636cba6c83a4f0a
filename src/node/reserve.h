/* reserve.h: sets the disk reserve, and keeps the ballast, on each file system of a data folder.
 * Invariants: --disk-reserve is for the file system of the packs. Any other keeps the automatic
 *             reserve, or that option's if it is less. */
#pragma once

#include "src/node/storage.h"

#define RESERVE_AUTO UINT64_MAX

/* Gives up the ballast on a disk that is full. Call before the stores are opened. */
MUST_USE bool reserve_make_room(const char *folder, uint64_t configured_bytes, struct error *err);
MUST_USE bool reserve_update(struct storage *storage, uint64_t configured_bytes, struct error *err);
