/* reserve.h sets the disk reserve, the free space below which writes are refused, on each file
 * system of a data folder. It also keeps the ballast there.
 *
 * Invariants: --disk-reserve applies to the file system of the packs. Any other file system gets
 * the automatic reserve, or the option's value if that is less. So does that of packs/ once the
 * node has drives, which keep their own reserves.
 *
 * Threads: One thread at a time may call these functions. */
#pragma once

#include "src/drive/drive.h"
#include "src/node/storage.h"

/* Deletes the ballast on a disk that is full. Call this before the stores are opened. */
MUST_USE bool reserve_make_room(const char *folder, uint64_t configured_bytes, struct error *err);
MUST_USE bool reserve_update(struct storage *storage, uint64_t configured_bytes, struct error *err);
