/* drive_witness.h keeps the file `witness` on every drive, which says how far the node's log has
 * got. A data folder or a metadata copy that ends before it has missed writes.
 *
 * Invariants: A witness never names a frame that the data folder, or a current copy, could lack.
 * Removing the files waives the check.
 *
 * Threads: Any thread may read. One thread at a time may write. */
#pragma once

#include "src/drive/drive_set.h"
#include "src/node/copies/log_position.h"

#define WITNESS_FILE "witness"

struct drive_witness {
    uint64_t node_id;
    struct log_position position;
};

/* Returns a zeroed witness if the drive has none that can be read. */
struct drive_witness drive_witness_read(struct drive *drive);
/* Writes to these drives at once, and returns those that now have it. */
drive_mask drive_witness_write(const struct drive_set *set, drive_mask drives,
                               struct drive_witness witness);
